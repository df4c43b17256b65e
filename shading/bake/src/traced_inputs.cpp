#include "traced_inputs.h"

#include <algorithm>
#include <ranges>

#include "binding/resolved_bindings.h"
#include "runtime/shading_batch.h"
#include "texkiln/dilate.h"

namespace texkiln {
namespace {

/// Those of the map that this thread is shading. A shader is shared by bakes, and with a high-poly model it runs on
/// another batch, so neither of those can hold them.
thread_local const DenoisedInputs* active_inputs = nullptr;

Map make_input_map(const Map& traced) {
  Map map = traced;
  map.shade = [&traced](ShadingBatch& batch, Depth depth) {
    const Image* const image = active_inputs == nullptr ? nullptr : active_inputs->find_image(traced);
    if (image == nullptr) return traced.shade(batch, depth);
    float* const values = batch.allocate_channel();
    for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) {
      const Texel texel = batch.get_texel(i);  // Inactive lanes may lie outside the image.
      values[i] = texel.x < image->width() && texel.y < image->height() ? image->row<float>(texel.y)[texel.x] : 0;
    }
    return Channels{values};
  };
  return map;
}

}  // namespace

std::vector<MapRequest> list_denoised_inputs(const BakeOptions& options) {
  std::vector<MapRequest> inputs;
  for (const MapRequest& request : options.maps) {
    if (!request.map->shader_output || !options.rays.is_denoised()) continue;
    for (const std::optional<Attribute>& input : request.map->shader_output->bindings->inputs) {
      if (input && input->kind == Attribute::kTraced &&
          !std::ranges::contains(inputs, &find_map(input->name), &MapRequest::map))
        inputs.push_back({&find_map(input->name), Depth::kFloat});
    }
  }
  return inputs;
}

const Map& find_input_map(std::string_view name) {
  static const std::vector<Map> maps(std::from_range, get_builtin_maps() | std::views::transform(make_input_map));
  return maps[&find_map(name) - get_builtin_maps().data()];
}

std::unique_ptr<DenoisedInputs> DenoisedInputs::create_if_needed(const Scene& scene, const BakeOptions& options,
                                                                 Compute compute) {
  std::vector<MapRequest> inputs = list_denoised_inputs(options);
  if (inputs.empty()) return nullptr;
  BakeOptions input_options = options;
  input_options.maps = std::move(inputs);
  input_options.margin = kFullMargin;  // For the texels inside solids.
  input_options.over = {};
  input_options.stitch = input_options.mips = false;
  compute.progress = nullptr;
  return std::make_unique<DenoisedInputs>(scene, input_options, std::move(compute));
}

DenoisedInputs::DenoisedInputs(const Scene& scene, const BakeOptions& input_options, Compute compute)
    : inputs_(input_options.maps), baker_(scene, input_options, std::move(compute)) {}

void DenoisedInputs::bind_maps(std::span<MapRequest> maps) {
  for (MapRequest& request : maps) {
    Map& map = bound_maps_.emplace_back(*request.map);
    map.shade = [this, shade = map.shade](ShadingBatch& batch, Depth depth) {
      struct Activation {
        const DenoisedInputs* previous;
        ~Activation() { active_inputs = previous; }
      };
      const Activation activation = {std::exchange(active_inputs, this)};
      return shade(batch, depth);
    };
    request.map = &map;
  }
}

const Image* DenoisedInputs::find_image(const Map& map) const {
  const std::size_t index = std::ranges::find(inputs_, &map, &MapRequest::map) - inputs_.begin();
  return index < page_.maps.size() ? &page_.maps[index].image : nullptr;
}

}  // namespace texkiln
