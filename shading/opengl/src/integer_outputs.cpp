#include "integer_outputs.h"

#include <cmath>
#include <span>

#include "binding/resolved_bindings.h"
#include "texkiln/error.h"

namespace texkiln::gl {

void check_integer_output(const Map& map, const Image& image) {
  if (!map.shader_output || image.format().depth != Depth::kFloat) return;
  const ResolvedBindings& bindings = *map.shader_output->bindings;
  if (bindings.interface.outputs[map.shader_output->index].type.scalar == ShaderType::Scalar::kFloat) return;
  for (int y = 0; y < image.height(); ++y) {
    for (const float value : std::span(image.row<float>(y), image.width() * image.format().channels)) {
      if (std::abs(value) < 0x1p24F) continue;
      throw InputError(
          "{}: output {} has a value of about {}, which a float image cannot store: above 2^24, integers are rounded. "
          "Split it into two channels, or use `texkiln draw` with a 32-bit integer target.",
          bindings.name, map.name, value);
    }
  }
}

}  // namespace texkiln::gl
