#include "texkiln/unwrap.h"

#include <algorithm>
#include <map>

#include "atlas/face_area.h"
#include "atlas/selection.h"
#include "instance_atlas.h"
#include "scene/scene_editing.h"
#include "seams.h"
#include "texel_budget.h"
#include "texkiln/error.h"
#include "write_uvs.h"

namespace texkiln {
namespace {

using namespace unwrapping;

bool samples_uv_set(Material material, int uv_set) {
  material.lightmap = material.light_direction = material.shadow_mask = {};  // A new bake replaces them.
  bool is_sampled = false;
  for_each_texture(material, [&](const TextureRef& texture) { is_sampled |= texture.uv_set == uv_set; });
  return is_sampled;
}

int choose_uv_set(const Scene& scene, std::optional<int> requested) {
  const auto find_user = [&](int set) {
    return std::ranges::find_if(scene.parts, [&](const Submesh& submesh) {
      return submesh.uv_sets[set] && samples_uv_set(scene.materials[submesh.material], set);
    });
  };
  if (requested) {
    if (find_user(*requested) == scene.parts.end()) return *requested;
    throw InputError("{}: material \"{}\" reads textures with UV set {}. Unwrap into another set.", scene.name,
                     get_material_name(scene, find_user(*requested)->material), *requested);
  }
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (std::ranges::none_of(scene.parts, [&](const Submesh& submesh) { return submesh.uv_sets[set]; })) return set;
  }
  for (int set = kMaxUvSets - 1; set >= 0; --set) {
    if (find_user(set) == scene.parts.end()) return set;
  }
  throw InputError(
      "{}: its materials read all {} UV sets, so none is free to unwrap into. Bake into one "
      "of them with --uv.",
      scene.name, kMaxUvSets);
}

std::vector<double> resolve_density_scales(const Scene& scene, EntityKind kind, const std::vector<DensityScale>& scales,
                                           const char* option) {
  std::vector<double> factors(kind == EntityKind::kObject ? scene.objects.size() : scene.materials.size(), 1);
  for (const DensityScale& scale : scales) {
    for (const std::uint32_t index : find_matching_names(scene, kind, scale.pattern, option))
      factors[index] = scale.factor;
  }
  return factors;
}

std::vector<FaceGroup> select_face_groups(const Scene& scene, const UnwrapOptions& options) {
  const std::vector<double> object_factors = resolve_density_scales(scene, EntityKind::kObject, options.object_scales,
                                                                    "--scale-object"),
                            material_factors = resolve_density_scales(scene, EntityKind::kMaterial,
                                                                      options.material_scales, "--scale-material");
  std::vector<FaceGroup> groups;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> group_indices;
  for (const std::uint32_t index : select_submeshes(scene, {.only = options.only, .exclude = options.exclude})) {
    const Submesh& submesh = scene.parts[index];
    const std::size_t group =
        group_indices.try_emplace({submesh.object, submesh.material}, groups.size()).first->second;
    if (group == groups.size()) {
      groups.push_back({submesh.object,
                        submesh.material,
                        {},
                        object_factors[submesh.object] * material_factors[submesh.material],
                        options.keeps_islands});
    }
    groups[group].submeshes.push_back(index);
    groups[group].keeps_islands &= submesh.uv_sets[0];
  }
  return groups;
}

void unwrap_into(Scene& scene, UnwrapOptions options, const Compute& compute, Unwrapped& result) {
  std::vector<FaceGroup> groups = select_face_groups(scene, options);
  result.uv_set = choose_uv_set(scene, options.uv_set);
  const double texel_count = static_cast<double>(options.size.width) * options.size.height;
  const double page_area = options.density ? texel_count / *options.density / *options.density : kInfinity;
  if (!options.density) enlarge_small_objects(scene, groups);
  std::vector<FaceGroup> no_groups;
  InstanceAtlas instances(scene, options.shares_instances ? groups : no_groups, compute);
  std::vector<Chart> charts = make_charts(scene, groups, page_area, compute);
  if (charts.empty() && instances.is_empty())
    throw InputError(scene.name + ": no face has any area, so there is nothing to unwrap.");
  const auto estimate_density = [&] {
    return options.density.value_or(std::sqrt(0.7 * texel_count / sum_chart_areas(charts)));
  };
  if (!charts.empty()) {
    const OcclusionProbe probe(scene, groups, compute);
    shrink_hidden_charts(probe, options, estimate_density(), charts, compute);
    join_coplanar_charts(scene, probe, !options.density, get_page_budget(sum_chart_areas(charts), page_area), charts,
                         compute);
  }
  // Each instance multiplies the gutters of its mesh.
  if (options.gutter == kAutoGutter)
    options.gutter = instances.is_empty() ? choose_gutter(charts, estimate_density(), options.max_auto_gutter) : 2;
  UnwrapOptions upper_options = options;
  if (!instances.is_empty()) upper_options.size.height = instances.place_squares(options, charts);
  PageAllocation pages =
      charts.empty() ? PageAllocation() : allocate_pages(scene, groups, charts, upper_options, compute);
  const std::vector<FaceGroup> unshared_groups = groups;
  std::vector<std::pair<std::uint32_t, AtlasRect>> rects;
  if (!instances.is_empty()) rects = instances.append_instances(options, groups, charts, pages);
  result.charts = charts.size();
  result.page_count = pages.count;
  result.density = pages.density;
  result.warnings = std::move(pages.warnings);
  result.triangles_without_area = add_degenerate_faces(scene, unshared_groups, charts[0]);

  result.source_vertices = split_seams(scene, charts);
  scene.mesh.uvs[result.uv_set].resize(scene.mesh.positions.size());
  result.part_pages.assign(scene.parts.size(), Unwrapped::kNoPage);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const std::uint32_t submesh : groups[group].submeshes) {
      result.part_pages[submesh] = pages.page_by_group[group];
      scene.parts[submesh].uv_sets.set(result.uv_set);
    }
    scene.objects[groups[group].object].atlas_rect.reset();
  }
  for (const auto& [object, rect] : rects) scene.objects[object].atlas_rect = {result.uv_set, rect.scale, rect.offset};
  write_chart_uvs(scene, charts, pages.transforms, options.size, result, compute);
}

}  // namespace

void check_options(const UnwrapOptions& options) {
  check_image_size(options.size);
  if (options.gutter < kAutoGutter || options.gutter > kMaxSize) {
    throw InputError("--gutter must be from 0 to {} texels, or auto.", kMaxSize);
  }
  if (!(options.hidden_scale >= 1e-3 && options.hidden_scale <= 1))
    throw InputError("--scale-hidden must be from 0.001 to 1.");
  if (options.least_width < 1 || options.least_width > kMaxSize) {
    throw InputError("--least-width must be from 1 to {} texels.", kMaxSize);
  }
  if (options.density && (std::isnan(*options.density) || *options.density < 1e-30 || *options.density > 1e30)) {
    throw InputError("--density must be a positive number of texels per unit.");
  }
  if (options.shares_instances && options.density)
    throw InputError("--share-instances fills one page. Omit --density.");
  for (const auto* scales : {&options.object_scales, &options.material_scales}) {
    for (const DensityScale& scale : *scales) {
      if (scale.factor >= 1e-3 && scale.factor <= 1e3) continue;
      throw InputError("the density scale for \"{}\" must be from 0.001 to 1000.", scale.pattern);
    }
  }
  if (options.uv_set && (*options.uv_set < 0 || *options.uv_set >= kMaxUvSets)) {
    throw InputError("--unwrap-into must be auto, or from 0 to {}.", kMaxUvSets - 1);
  }
}

Unwrapped unwrap(Scene& scene, const UnwrapOptions& options, const Compute& compute) {
  check_options(options);
  Unwrapped result;
  run_in_task_arena(compute, [&] { unwrap_into(scene, options, compute, result); });
  return result;
}

}  // namespace texkiln
