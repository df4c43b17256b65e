#include "view/view_programs.h"

#include <algorithm>

#include "base/text.h"
#include "embedded_shaders.h"
#include "user_shader.h"
#include "view/view_shader.h"

namespace texkiln::gl {
namespace {

using SubmeshIndices = std::span<const std::uint32_t>;

/// Adds the attributes and textures that `map` reads on the submeshes whose material satisfies `predicate`.
template <typename Predicate>
void add_map_inputs(MapShader& shader, const char* map, const Scene& scene, SubmeshIndices submeshes,
                    const Predicate& predicate) {
  std::vector<std::uint32_t> selected;
  std::ranges::copy_if(submeshes, std::back_inserter(selected), [&](std::uint32_t submesh) {
    return predicate(scene.materials[scene.parts[submesh].material]);
  });
  if (selected.empty()) return;
  const MapShader map_shader = make_map_shader(find_map(map), scene, selected, 0);
  shader.inputs = shader.inputs | map_shader.inputs;
  shader.textures.insert(shader.textures.end(), map_shader.textures.begin(), map_shader.textures.end());
}

ViewPass add_alpha_test(ViewPass pass, const Scene& scene, const ViewOptions& options, SubmeshIndices submeshes) {
  pass.shader.inputs.position = true;
  add_map_inputs(pass.shader, "basecolor", scene, submeshes,
                 [&](const Material& material) { return alpha_cutoff(material, options).has_value(); });
  return pass;
}

MapShader make_expression_shader(std::string_view expression) {
  return {format_text("vec4 tk_evaluate() {{ return vec4({}); }}", expression)};
}

/// Returns a pass that discards the same pixels as the colour pass.
ViewPass make_auxiliary_pass(std::string_view expression, MapKind kind, const Scene& scene, const ViewOptions& options,
                             SubmeshIndices submeshes) {
  const MapShader shader = may_discard(options) ? make_user_shader(*options.map, scene, submeshes, expression)
                                                : make_expression_shader(expression);
  return add_alpha_test({shader, kind, {1, Depth::kFloat}}, scene, options, submeshes);
}

ViewPass make_shaded_pass(const Scene& scene, const ViewOptions& options, SubmeshIndices submeshes) {
  const Look& look = options.look;
  const bool dual = look.combine == Combine::kDual;
  ViewPass pass = {make_expression_shader(dual ? "tk_shade_dual_texture()" : "tk_shade_linear()"), options.kind(),
                   options.format(), true};
  VertexInputs& inputs = pass.shader.inputs;
  const bool is_pbr = look.shading == Shading::kPbr;
  if (is_pbr) pass.pbr_glsl = make_pbr_glsl(list_shown_lights(scene));
  inputs.normal = look.headlight || is_pbr;
  inputs.vertex_light = !scene.mesh.vertex_light.empty();
  inputs.vertex_color = look.vertex_color && !scene.mesh.colors.empty();
  for (const std::uint32_t submesh : submeshes) {
    const Material& material = scene.materials[scene.parts[submesh].material];
    for (const BakedTextureSlot& slot : get_baked_slots(pass, material, look)) {
      if (slot.texture) inputs.uvs.set(slot.texture.tiles[0].uv_set);
    }
    if (!inputs.normal || !(material.baked_normal || material.normal_texture)) continue;
    const TextureRef& normal_map = material.baked_normal ? material.baked_normal.tiles[0] : *material.normal_texture;
    inputs.uvs.set(normal_map.uv_set), inputs.tangents.set(normal_map.uv_set);
    if (!material.baked_normal) pass.shader.textures.push_back({normal_map});
  }
  if (dual) return pass;
  add_map_inputs(pass.shader, "basecolor", scene, submeshes,
                 [](const Material& material) { return !material.baked_color; });
  add_map_inputs(pass.shader, "emissive", scene, submeshes, shows_emission);
  add_map_inputs(pass.shader, "orm", scene, submeshes,
                 [&](const Material& material) { return is_pbr && !material.unlit; });
  return pass;
}

}  // namespace

ViewPass make_color_pass(const Scene& scene, const ViewOptions& options, SubmeshIndices submeshes) {
  return add_alpha_test(
      options.map == nullptr
          ? make_shaded_pass(scene, options, submeshes)
          : ViewPass{make_map_shader(*options.map, scene, submeshes, options.uv_set), options.kind(), options.format()},
      scene, options, submeshes);
}

ViewPass make_triangle_id_pass(const Scene& scene, const ViewOptions& options, SubmeshIndices submeshes) {
  return make_auxiliary_pass("tk_first_triangle + gl_PrimitiveID + 1", MapKind::kId, scene, options, submeshes);
}

ViewPass make_distance_pass(const Scene& scene, const ViewOptions& options, SubmeshIndices submeshes) {
  return make_auxiliary_pass("dot(tk_position - tk_eye, tk_forward)", MapKind::kData, scene, options, submeshes);
}

std::array<BakedTextureSlot, 5> get_baked_slots(const ViewPass& pass, const Material& material, const Look& look) {
  std::array<BakedTextureSlot, 5> slots = {
      {{"tk_albedo"}, {"tk_light"}, {"tk_normal_map"}, {"tk_direction"}, {"tk_mask"}}};
  if (!pass.uses_shading_model) return slots;
  auto& [albedo, light, normal_map, direction, mask] = slots;
  albedo.texture = material.baked_color;
  light.texture = material.lightmap;
  if (look.shading == Shading::kPbr) {
    direction.texture = material.light_direction;
    mask.texture = material.shadow_mask;
  }
  if (look.headlight || look.shading == Shading::kPbr) normal_map.texture.tiles = material.baked_normal.tiles;
  if (look.combine == Combine::kLinear) return slots;
  albedo.texture.srgb = light.texture.srgb = false;
  if (!albedo.texture && material.base_color_texture)
    albedo = {albedo.name, {{*material.base_color_texture}}, kSizeBits};
  return slots;
}

ProgramSource make_view_program(const ViewPass& pass, const Material& material, const ViewOptions& options,
                                std::string_view output) {
  const Look& look = options.look;
  std::string defines = pass.shader.inputs.make_defines() + make_encoding_defines(pass.kind, pass.format) +
                        "#define INTERPOLATION smooth\n#define WRITE_STATUS\n";
  const auto add_define = [&](std::string_view name, auto value) {
    defines += format_text("#define {} {}\n", name, static_cast<int>(value));
  };
  add_define("DUAL", look.combine == Combine::kDual),
      add_define("HEADLIGHT", look.headlight && look.shading != Shading::kPbr),
      add_define("VERTEX_COLOR", look.vertex_color);
  add_define("TONE_MAP", look.tone_map);
  add_define("PBR", pass.uses_shading_model && look.shading == Shading::kPbr && !material.unlit);
  add_define("BAKED_LIGHT", material.lightmap || material.has_vertex_light);
  add_define("EMISSION", shows_emission(material));
  add_define("ALPHA_TEST", alpha_cutoff(material, options).has_value());

  const std::array<BakedTextureSlot, 5> slots = get_baked_slots(pass, material, look);
  add_define("ALBEDO_TILES", slots[0].texture.tiles.size());
  add_define("LIGHT_TILES", slots[1].texture.tiles.size());
  add_define("NORMAL_MAP_TILES", slots[2].texture.tiles.size());
  add_define("DIRECTION_TILES", slots[3].texture.tiles.size());
  add_define("MASK_TILES", slots[4].texture.tiles.size());
  std::string sampler_code;
  for (const BakedTextureSlot& slot : slots) {
    if (!slot.texture) continue;
    sampler_code += format_text("#define SLOT_NAME(word) {}_##word\n#define TILES {}\n{}", slot.name,
                                slot.texture.tiles.size(), source::baked_glsl);
  }
  return {assemble_shader({defines, source::attributes_vert, source::camera_vert}),
          append_user_code(assemble_shader({defines, source::surface_glsl, source::interpolated_frag,
                                            source::material_glsl, source::encode_glsl, sampler_code, pass.pbr_glsl,
                                            source::look_frag, pass.shader.glsl, output}),
                           pass.shader)};
}

// Uses reversed-Z, because a float depth buffer is most precise near 0, where distant geometry then falls.
void set_view_uniforms(const Program& program, const Camera& camera, const Look& look, bool zero_to_one) {
  const Matrix& matrix = camera.clip_from_world;
  std::array<Vec4, 4> columns;
  for (int k = 0; k < 4; ++k) {
    const auto [x, y, z] =
        to_float({matrix(0, k), -matrix(1, k), zero_to_one ? (matrix(3, k) - matrix(2, k)) / 2 : -matrix(2, k)});
    columns[k] = {x, y, z, static_cast<float>(matrix(3, k))};
  }
  glUniformMatrix4fv(program.get_location("tk_clip_from_world"), 1, GL_FALSE, &columns[0].x);
  glUniformMatrix3fv(program.get_location("tk_camera_axes"), 1, GL_FALSE, &get_camera_axes(camera)[0].x);
  program.set_uniform("tk_eye", to_float(camera.eye));
  program.set_uniform("tk_forward", to_float(camera.forward));
  program.set_uniform("tk_orthographic", camera.orthographic);
  program.set_uniform("tk_gain", look.gain());
  program.set_uniform("tk_baked_green_sign", look.directx_normals ? -1.0F : 1.0F);

  const Fog fog = look.fog.value_or(Fog{});
  program.set_uniform("tk_fog_color", fog.color);
  program.set_uniform("tk_fog_ramp", !look.fog              ? Vec3{}
                                     : fog.start == fog.end ? Vec3{0, 0, 1}
                                                            : Vec3{fog.start, 1 / (fog.end - fog.start), 0});
}

}  // namespace texkiln::gl
