// The OpenGL programs of a view, one per material and pass.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "map_shaders.h"
#include "texkiln/view.h"
#include "view/baked_texture_arrays.h"
#include "view/pbr_model.h"

namespace texkiln::gl {

/// The render pass for one output image of a view.
struct ViewPass {
  MapShader shader;  // Includes the inputs of the alpha test.
  MapKind kind = MapKind::kData;
  TexelFormat format;
  bool uses_shading_model = false;
  std::string pbr_glsl = make_pbr_glsl({});
};

ViewPass make_color_pass(const Scene& scene, const ViewOptions& options, std::span<const std::uint32_t> submeshes);
ViewPass make_triangle_id_pass(const Scene& scene, const ViewOptions& options,
                               std::span<const std::uint32_t> submeshes);
ViewPass make_distance_pass(const Scene& scene, const ViewOptions& options, std::span<const std::uint32_t> submeshes);

/// Returns the albedo, lightmap, normal map, light direction and shadow mask slots. Those that `pass` does not read
/// have no tiles.
std::array<BakedTextureSlot, 5> get_baked_slots(const ViewPass& pass, const Material& material, const Look& look);

/// `output` is the source of the fragment shader's main(), which calls tk_shade().
ProgramSource make_view_program(const ViewPass& pass, const Material& material, const ViewOptions& options,
                                std::string_view output);

/// `program` must be in use. `zero_to_one` is the depth mode set by glClipControl().
void set_view_uniforms(const Program& program, const Camera& camera, const Look& look, bool zero_to_one);

}  // namespace texkiln::gl
