#include <algorithm>
#include <cmath>

#include "atlas/select_submeshes.h"
#include "material/material_maps.h"
#include "runtime/check_inputs.h"
#include "texkiln/error.h"
#include "texkiln/exact_math.h"
#include "texkiln/view.h"
#include "view/view_shader.h"

namespace texkiln {
namespace {

constexpr double kMaxStops = 64;

void check_look(const ViewOptions& options) {
  const Look& look = options.look;
  const bool linear = look.headlight || look.exposure != 0 || look.tone_map != ToneMap::kNone;
  const bool dual = look.combine == Combine::kDual;
  if (!dual && (look.diffuse || look.vertex_color || look.fog)) {
    throw InputError("--diffuse, --vertex-color and --fog belong to --combine dual. Add it, or remove them.");
  }
  if (options.map != nullptr && (linear || dual)) {
    throw InputError(
        "--map and --shader output unlit values. Remove --headlight, --exposure, --tonemap and --combine.");
  }
  if (look.shading == Shading::kPbr && (dual || options.map != nullptr))
    throw InputError("--shading pbr cannot be combined with --map, --shader or --combine dual.");
  if (dual && linear) {
    throw InputError(
        "--combine dual has no lighting or tone mapping. Remove --headlight, --normal-map, --exposure and "
        "--tonemap.");
  }
  if (!(std::abs(look.exposure) <= kMaxStops)) {
    throw InputError("--exposure is in stops, from -{0} to {0}.", kMaxStops);
  }
}

void check_uv_set(const Scene& scene, const ViewOptions& options, std::span<const std::uint32_t> parts) {
  if (options.uv_set < 0 || options.uv_set >= kMaxUvSets) {
    throw InputError("--uv must be from 0 to {}.", kMaxUvSets - 1);
  }
  const auto has_set = [&](std::uint32_t part) { return scene.parts[part].uv_sets[options.uv_set]; };
  if (options.map == nullptr || options.map->semantic != MapSemantic::kUv || std::ranges::any_of(parts, has_set))
    return;
  throw InputError("{}: has no UV set {} to show. Use another --uv or --map.", scene.name, options.uv_set);
}

}  // namespace

float Look::gain() const { return exact::exp2(exposure); }

Vec4 Look::diffuse_of(const Material& material) const {
  Vec4 color = material.baked_color ? Vec4{1, 1, 1, 1} : material.base_color;
  if (material.alpha_mode == AlphaMode::kOpaque) color.w = 1;
  return diffuse.value_or(color);
}

MapKind ViewOptions::kind() const {
  return map != nullptr ? map->kind : look.combine == Combine::kDual ? MapKind::kData : MapKind::kColor;
}

Vec4 ViewOptions::shaded_background() const {
  if (kind() != MapKind::kColor || !is_integer(depth)) return background;
  const auto linear = [](float stored) {
    return static_cast<float>(exact::srgb_to_linear(std::clamp(stored, 0.0F, 1.0F)));
  };
  return {linear(background.x), linear(background.y), linear(background.z), background.w};
}

std::optional<float> alpha_cutoff(const Material& material, const ViewOptions& options) {
  if (!options.alpha_test || material.alpha_mode == AlphaMode::kOpaque) return std::nullopt;
  if (material.alpha_mode == AlphaMode::kMask) return material.alpha_cutoff;
  return is_blended(material, options) ? 0x1p-10F : 0.5F;
}

std::vector<std::uint32_t> viewed_parts(const Scene& scene, const ViewOptions& options) {
  if (scene.parts.empty()) throw InputError(scene.name + ": has no triangles, so there is nothing to view.");
  std::vector<std::uint32_t> parts = select_submeshes(scene, {.only = options.only, .exclude = options.exclude});
  if (parts.empty()) throw InputError(scene.name + ": --only and --exclude leave no object.");
  return parts;
}

void check_view_options(const ViewOptions& options) {
  check_image_size(options.size);
  check_sample_count(options.samples);
  check_look(options);
  if (options.map == nullptr || !(options.map->needs(Map::kRays) || options.map->has_stages())) return;
  throw InputError("--map {0} cannot be computed per pixel. Bake it, and view it with --image DIR:{0}.",
                   options.map->name);
}

ViewPlan plan_view(const Scene& scene, const ViewOptions& options) {
  check_view_options(options);
  ViewPlan plan = {viewed_parts(scene, options)};
  check_uv_set(scene, options, plan.parts);
  check_view_inputs(scene, options, plan.parts);
  if (options.triangle_ids) {
    const Map triangle_ids = make_triangle_id_map();
    check_map(scene, {&triangle_ids, Depth::kFloat}, plan.parts);
  }
  plan.camera = make_camera(scene, plan.parts, options.camera, options.size);
  return plan;
}

}  // namespace texkiln
