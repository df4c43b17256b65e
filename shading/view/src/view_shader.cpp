#include "view/view_shader.h"

#include <algorithm>

#include "backdrop.h"
#include "material/material_maps.h"
#include "pbr_shading.h"
#include "runtime/channel_math.h"
#include "runtime/check_inputs.h"
#include "view/baked_texture.h"
#include "view_math.h"

namespace texkiln {
namespace {

std::vector<TextureUse> list_linear_textures(const Material& material) {
  std::vector<TextureUse> uses = material.baked_color ? std::vector<TextureUse>() : get_base_color_textures(material);
  append_texture_uses(material.baked_color, material.baked_color.srgb, uses);
  append_texture_uses(material.lightmap, material.lightmap.srgb, uses);
  if (shows_emission(material)) std::ranges::copy(get_emissive_textures(material), std::back_inserter(uses));
  return uses;
}

std::vector<TextureUse> list_dual_textures(const Material& material) {
  std::vector<TextureUse> uses;
  if (material.base_color_texture && !material.baked_color) uses.push_back({*material.base_color_texture});
  append_texture_uses(material.baked_color, false, uses);
  append_texture_uses(material.lightmap, false, uses);
  return uses;
}

std::vector<TextureUse> list_headlight_textures(const Material& material) {
  std::vector<TextureUse> uses = material.baked_normal ? std::vector<TextureUse>() : get_normal_textures(material);
  append_texture_uses(material.baked_normal, false, uses);
  return uses;
}

std::vector<TextureUse> list_pbr_textures(const Material& material) {
  if (material.unlit) return {};
  std::vector<TextureUse> uses = list_headlight_textures(material);
  for (const auto& slot : {material.metallic_texture, material.roughness_texture, material.occlusion_texture,
                           material.transmission_texture}) {
    if (slot) uses.push_back({slot->texture});
  }
  append_texture_uses(material.light_direction, false, uses);
  append_texture_uses(material.shadow_mask, false, uses);
  return uses;
}

std::vector<TextureUse> list_alpha_test_textures(const Material& material) {
  return material.alpha_mode == AlphaMode::kOpaque ? std::vector<TextureUse>() : get_base_color_textures(material);
}

// These maps only declare inputs; they have no kernel.
const Map kLinearLook = {.name = "the view", .textures = list_linear_textures};
const Map kDualLook = {.name = "--combine dual", .textures = list_dual_textures};
const Map kHeadlight = {.name = "--headlight", .textures = list_headlight_textures, .needed = Map::kNormals};
const Map kPbrLook = {.name = "--shading pbr", .textures = list_pbr_textures, .needed = Map::kNormals};
const Map kAlphaTest = {.name = "the alpha test", .textures = list_alpha_test_textures};

/// Returns the maps whose inputs the view reads, excluding the alpha test.
std::vector<const Map*> list_shading_inputs(const ViewOptions& options) {
  if (options.map != nullptr) return {options.map};
  if (options.look.combine == Combine::kDual) return {&kDualLook};
  if (options.look.shading == Shading::kPbr) return {&kLinearLook, &kPbrLook};
  if (options.look.headlight) return {&kLinearLook, &kHeadlight};
  return {&kLinearLook};
}

}  // namespace

bool may_discard(const ViewOptions& options) { return options.map != nullptr && options.map->needs(Map::kOwnMask); }

bool is_blended(const Material& material, const ViewOptions& options) {
  return options.blends && options.alpha_test && options.map == nullptr && options.look.combine == Combine::kLinear &&
         material.alpha_mode == AlphaMode::kBlend;
}

bool is_transmissive(const Material& material, const ViewOptions& options) {
  return options.blends && options.alpha_test && options.look.shading == Shading::kPbr && material.transmission > 0 &&
         !material.unlit;
}

bool shows_emission(const Material& material) {
  return material.emissive != Vec3{} && !material.unlit && (material.lightmap || !material.baked_color);
}

void check_view_inputs(const Scene& scene, const ViewOptions& options, std::span<const std::uint32_t> submeshes) {
  for (const Map* map : list_shading_inputs(options)) check_map(scene, {map, options.depth}, submeshes);
  for (const std::uint32_t& submesh : submeshes) {
    if (alpha_cutoff(scene.materials[scene.parts[submesh].material], options))
      check_map(scene, {&kAlphaTest}, {&submesh, 1});
  }
}

ViewShader::ViewShader(SceneCache& resources, const ViewOptions& options, const ViewPlan& plan, const Compute& compute)
    : options_(options), camera_(plan.camera), lights_(list_shown_lights(resources.scene)) {
  std::vector<const Map*> maps = list_shading_inputs(options);
  if (options.alpha_test) maps.push_back(&kAlphaTest);
  const BakeOptions bake_options = {.size = options.size, .samples = options.samples};
  resources.clip_from_world = plan.camera.clip_from_world;
  prepare_maps(maps, {resources, plan.parts, options.uv_set, bake_options, compute});
  if (!options.look.headlight && options.look.shading != Shading::kPbr) return;
  for (const std::uint32_t submesh : plan.parts) {
    for (const TextureUse& use :
         list_headlight_textures(resources.scene.materials[resources.scene.parts[submesh].material])) {
      resources.prepare_tangents(use.ref.uv_set);
    }
  }
}

Channels ViewShader::shade_batch(ShadingBatch& batch) const {
  if (options_.map != nullptr) return batch.run_kernel(*options_.map, options_.depth).values;
  if (options_.look.combine == Combine::kDual) return shade_dual(batch);
  Channels color = shade_linear(batch);
  color[3] = make_constant_channel(batch, 1);
  return color;
}

ShadedLayer ViewShader::shade_layer(ShadingBatch& batch) const {
  const float* const zero = make_constant_channel(batch, 0);
  ShadedLayer layer = {shade_linear(batch), zero};
  if (batch.get_material().alpha_mode != AlphaMode::kBlend) return layer;
  const float* const alpha = shade_base_color(batch, Depth::kFloat)[3];
  for (int k = 0; k < 3; ++k) layer.color[k] = compute_mix(batch, zero, layer.color[k], alpha);
  layer.transmittance = compute_mix(batch, make_constant_channel(batch, 1), zero, alpha);
  return layer;
}

std::vector<TextureUse> ViewShader::list_textures(const Material& material) const {
  std::vector<TextureUse> uses;
  for (const Map* map : list_shading_inputs(options_)) {
    if (map->textures) std::ranges::copy(map->textures(material), std::back_inserter(uses));
  }
  return uses;
}

void ViewShader::test_alpha(ShadingBatch& batch, BlockMasks& passed) const {
  const std::optional<float> cutoff = alpha_cutoff(batch.get_material(), options_);
  const float* const alpha = cutoff ? shade_base_color(batch, Depth::kFloat)[3] : nullptr;
  const bool skips_fronts = skips_transmissive_fronts && is_transmissive(batch.get_material(), options_);
  const float* const side = skips_fronts ? compute_side(batch) : nullptr;
  const BlockList& list =
      may_discard(options_) ? batch.run_kernel(*options_.map, options_.depth).filled : batch.get_blocks();
  for (int entry = 0; entry < list.count; ++entry) {
    int discarded = 0;
    for (int lane = 0; cutoff && lane < kBlockTexels; ++lane)
      discarded |= static_cast<int>(alpha[entry * kBlockTexels + lane] < *cutoff) << lane;
    for (int lane = 0; skips_fronts && lane < kBlockTexels; ++lane)
      discarded |= static_cast<int>(side[entry * kBlockTexels + lane] > 0) << lane;
    passed[list.blocks[entry]] |= list.lanes[entry] & ~discarded;
  }
}

const float* ViewShader::compute_view_depth(ShadingBatch& batch) const {
  const Channels position = batch.interpolate_position();
  const Vec3 eye = to_float(camera_.eye), forward = to_float(camera_.forward);
  const float* const xy = compute_sum(batch, subtract_and_scale(batch, position[0], eye.x, forward.x),
                                      subtract_and_scale(batch, position[1], eye.y, forward.y));
  return compute_sum(batch, xy, subtract_and_scale(batch, position[2], eye.z, forward.z));
}

Channels ViewShader::compute_mapped_normal(ShadingBatch& batch) const {
  const Material& material = batch.get_material();
  const BakedTexture& baked = material.baked_normal;
  if (!baked && !material.normal_texture) return batch.interpolate_normal();

  const Channels stored = baked ? sample_baked(batch, baked, false) : batch.sample_texture({*material.normal_texture});
  const float scale_x = baked ? 1 : material.normal_scale,
              scale_y = baked && options_.look.directx_normals ? -1 : scale_x;
  const Channels normal = {scale_and_offset(batch, stored[0], 2 * scale_x, -scale_x),
                           scale_and_offset(batch, stored[1], 2 * scale_y, -scale_y),
                           scale_and_offset(batch, stored[2], 2, -1)};
  return tangent_normal_to_world(batch, normal, baked ? baked.tiles[0].uv_set : material.normal_texture->uv_set);
}

const float* ViewShader::compute_side(ShadingBatch& batch) const {
  const Mesh& mesh = batch.scene_cache.scene.mesh;
  return batch.compute_flat_attribute([&](std::uint32_t triangle) {
    const auto get_corner = [&](int k) { return to_double(mesh.positions[mesh.triangles[triangle][k]]); };
    const Double3 normal = cross(get_corner(1) - get_corner(0), get_corner(2) - get_corner(0));
    return dot(normal, camera_.orthographic ? camera_.forward : get_corner(0) - camera_.eye) > 0 ? -1.0F : 1.0F;
  });
}

Channels ViewShader::shade_lit_surface(ShadingBatch& batch, const Channels& color, const Channels& light) const {
  static const Map orm_map = make_orm_map(), scattering_map = make_scattering_map();
  const Material& material = batch.get_material();
  const auto sample_data = [&](const BakedTexture& texture) {
    return texture ? sample_baked(batch, texture, false) : Channels{};
  };
  const Channels orm = orm_map.shade(batch, Depth::kFloat);
  const bool has_backdrop = backdrop != nullptr && is_transmissive(material, options_);
  const float* const transmission =
      has_backdrop ? scattering_map.shade(batch, Depth::kFloat)[0] : make_constant_channel(batch, 0);
  const PbrResult result =
      shade_pbr(batch,
                {color, compute_mapped_normal(batch), orm[2], orm[1], transmission, orm[0], compute_side(batch), light,
                 sample_data(material.light_direction), sample_data(material.shadow_mask),
                 to_light_polynomial(material.probe.value_or(SphericalHarmonics()))},
                camera_, lights_);
  const auto [red, green, blue] = result.color;
  for (int i = 0; has_backdrop && i < batch.get_blocks().get_value_count(); ++i) {
    const Vec3 behind = backdrop->sample_color(batch.get_texel(i).x, batch.get_texel(i).y, result.roughness[i]);
    red[i] += behind.x * result.transmittance[0][i];
    green[i] += behind.y * result.transmittance[1][i];
    blue[i] += behind.z * result.transmittance[2][i];
  }
  return {red, green, blue};
}

Channels ViewShader::shade_linear(ShadingBatch& batch) const {
  const Material& material = batch.get_material();
  const Look& look = options_.look;
  Channels color = material.baked_color ? sample_baked(batch, material.baked_color, material.baked_color.srgb)
                                        : shade_base_color(batch, Depth::kFloat);
  const Channels light = material.lightmap ? sample_baked(batch, material.lightmap, material.lightmap.srgb)
                         : material.has_vertex_light
                             ? batch.interpolate_attribute(batch.scene_cache.scene.mesh.vertex_light)
                             : Channels{};
  if (look.shading != Shading::kPbr) {
    const float* const intensity =
        look.headlight ? compute_facing_ratio(batch, compute_mapped_normal(batch), camera_) : nullptr;
    for (int k = 0; k < 3; ++k) {
      for (const float* factor : {intensity, light[k]})
        color[k] = factor != nullptr ? multiply_channels(batch, color[k], factor) : color[k];
    }
  } else if (!material.unlit) {
    color = shade_lit_surface(batch, color, light);
  }
  if (shows_emission(material)) {
    const Channels emission = shade_emissive(batch, Depth::kFloat);
    for (int k = 0; k < 3; ++k) color[k] = compute_sum(batch, color[k], emission[k]);
  }
  const float gain = look.gain();
  for (int k = 0; k < 3; ++k) color[k] = apply_tone_map(batch, scale_and_offset(batch, color[k], gain), look.tone_map);
  return color;
}

// As in DualTextureEffect, fog is clamped per vertex and then interpolated, and is 1 if its start equals its end.
const float* ViewShader::compute_fog_factor(ShadingBatch& batch, const Fog& fog) const {
  if (fog.start == fog.end) return make_constant_channel(batch, 1);
  const Mesh& mesh = batch.scene_cache.scene.mesh;
  const auto get_vertex_fog = [&](std::uint32_t vertex) {
    const double distance = dot(to_double(mesh.positions[vertex]) - camera_.eye, camera_.forward);
    return static_cast<float>(std::clamp((distance - fog.start) / (double{fog.end} - fog.start), 0.0, 1.0));
  };
  const auto load_corner_term = [&](int corner) {
    return batch.compute_flat_attribute([&](std::uint32_t k) {
      return get_vertex_fog(mesh.triangles[k][corner]) - (corner == 0 ? 0 : get_vertex_fog(mesh.triangles[k][0]));
    });
  };
  const float *const first = load_corner_term(0), *const second = load_corner_term(1),
                     *const third = load_corner_term(2);
  ShadingBatch::SurfacePoints points;
  batch.compute_surface_points(points);
  float* const fog_factor = batch.allocate_channel();
  for (std::size_t k = 0; k < points.barycentrics.size(); ++k) {
    fog_factor[k] = first[k] + (points.barycentrics[k].x * second[k] + points.barycentrics[k].y * third[k]);
  }
  return fog_factor;
}

// The effect's diffuse colour is premultiplied by its alpha, and its fog colour by the result's.
Channels ViewShader::shade_dual(ShadingBatch& batch) const {
  const Material& material = batch.get_material();
  const Look& look = options_.look;
  const float* const zero = make_constant_channel(batch, 0);
  const Channels unbound = {zero, zero, zero, make_constant_channel(batch, 1)};
  const Channels albedo = material.baked_color          ? sample_baked(batch, material.baked_color, false)
                          : material.base_color_texture ? batch.sample_texture({*material.base_color_texture})
                                                        : unbound;
  const Channels light = material.lightmap ? sample_baked(batch, material.lightmap, false) : unbound;
  const Vec4 diffuse = look.diffuse_of(material);
  const std::array factor = {2 * diffuse.x * diffuse.w, 2 * diffuse.y * diffuse.w, 2 * diffuse.z * diffuse.w,
                             diffuse.w};
  const Channels vertex = look.vertex_color ? batch.interpolate_color() : Channels{};
  Channels color{};
  for (int k = 0; k < 4; ++k) {
    color[k] = scale_and_offset(batch, multiply_channels(batch, albedo[k], light[k]), factor[k]);
    if (look.vertex_color) color[k] = multiply_channels(batch, color[k], vertex[k]);
  }
  if (!look.fog) return color;

  const float* const fog_factor = compute_fog_factor(batch, *look.fog);
  const std::array tint = {look.fog->color.x, look.fog->color.y, look.fog->color.z};
  for (int k = 0; k < 3; ++k)
    color[k] = compute_mix(batch, color[k], scale_and_offset(batch, color[3], tint[k]), fog_factor);
  return color;
}

}  // namespace texkiln
