#include "texkiln/atlas.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "atlas/selection.h"
#include "atlas/uv_area.h"
#include "base/enum_names.h"
#include "base/text.h"
#include "instances.h"

namespace texkiln {
namespace {

using Indices = std::vector<std::uint32_t>;

void add_submesh(TextureSet& set, const Scene& scene, std::uint32_t index, const Indices& non_finite) {
  const Submesh& submesh = scene.parts[index];
  set.parts.push_back(index);
  const auto add_range = [&](std::uint32_t first, std::uint32_t end) {
    if (!set.ranges.empty() && set.ranges.back().end == first) {
      set.ranges.back().end = end;
    } else if (first < end) {
      set.ranges.push_back({first, end});
    }
  };
  std::uint32_t first = submesh.first_triangle;
  for (auto next = std::ranges::lower_bound(non_finite, first);
       next != non_finite.end() && *next < submesh.end_triangle(); ++next) {
    add_range(first, *next);
    first = *next + 1;
    ++set.broken;
  }
  add_range(first, submesh.end_triangle());
}

std::vector<TextureSet> split_submeshes(const Scene& scene, const Indices& submeshes, const Indices& non_finite,
                                        Split split, int uv_set, const AtlasOptions& options) {
  const bool by_object = split == Split::kObject || split == Split::kBoth;
  const bool by_material = split == Split::kMaterial || split == Split::kBoth;
  const bool by_page = std::ranges::any_of(options.part_pages, [](int page) { return page > 0; });
  std::map<std::tuple<int, std::uint32_t, std::uint32_t>, TextureSet> groups;
  for (const std::uint32_t index : submeshes) {
    const Submesh& submesh = scene.parts[index];
    const int page = by_page ? options.part_pages.at(index) : 0;
    TextureSet& set = groups[{page, by_object ? submesh.object : 0, by_material ? submesh.material : 0}];
    if (set.parts.empty()) {
      set = {.uv_set = uv_set, .outside = options.outside};
      const auto append_name = [&](const std::string& component) {
        set.name += (set.name.empty() ? "" : "_") + component;
      };
      if (by_page) append_name(format_text("page{}", page + 1));
      if (by_object) append_name(get_object_name(scene, submesh.object));
      if (by_material) append_name(get_material_name(scene, submesh.material));
    }
    add_submesh(set, scene, index, non_finite);
  }
  std::vector<TextureSet> sets;
  sets.reserve(groups.size());
  for (auto& group : groups) sets.push_back(std::move(group.second));
  return sets;
}

/// Stops at the first failing set. A layout that exceeds a limit fails; its error is reported only if it is baked.
bool passes_overlap_test(const Scene& scene, std::vector<TextureSet>& sets, const Compute& compute) {
  try {
    return std::ranges::all_of(sets, [&](TextureSet& set) {
      set.overlap = measure_overlap(scene, set, compute);
      return set.overlap->is_fit();
    });
  } catch (const LayoutError&) {
    return false;
  }
}

/// Returns the UV sets that all `submeshes` have, restricted to `requested` if it is set.
std::vector<int> find_usable_uv_sets(const Scene& scene, const Indices& submeshes, std::optional<int> requested) {
  if (requested && (*requested < 0 || *requested >= kMaxUvSets)) {
    throw InputError("--uv must be auto, or from 0 to {}.", kMaxUvSets - 1);
  }
  const auto find_first_missing = [&](int set) {
    return std::ranges::find_if(submeshes, [&](std::uint32_t submesh) { return !scene.parts[submesh].uv_sets[set]; });
  };
  std::vector<int> usable_sets;
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (requested.value_or(set) == set && find_first_missing(set) == submeshes.end()) usable_sets.push_back(set);
  }
  if (!usable_sets.empty()) return usable_sets;
  const int missing_set = requested.value_or(0);
  throw InputError(
      "{}: \"{}\" has no UV set {} (TEXCOORD_{}). Use another --uv, generate one with --unwrap, "
      "or omit the object with --exclude.",
      scene.name, get_object_name(scene, scene.parts[*find_first_missing(missing_set)].object), missing_set,
      missing_set);
}

/// Returns `uv_sets` in order of preference, omitting those with degenerate UV area unless all have it.
std::vector<int> rank_uv_sets(const Scene& scene, const std::vector<int>& uv_sets, bool lightmap) {
  if (uv_sets.size() == 1) return uv_sets;
  std::vector<int> candidates = uv_sets;
  std::erase_if(candidates, [&](int set) { return has_degenerate_uv_area(scene, set); });
  if (candidates.empty()) return {uv_sets[0]};
  if (lightmap) std::stable_partition(candidates.begin(), candidates.end(), [](int set) { return set == 1; });
  return candidates;
}

Atlas choose_atlas(const Scene& scene, const Indices& submeshes, const Indices& non_finite, const AtlasOptions& options,
                   const Compute& compute) {
  const std::vector<int> uv_sets =
      rank_uv_sets(scene, find_usable_uv_sets(scene, submeshes, options.uv_set), options.lightmap);
  const auto make_atlas = [&](int uv_set, Split split) {
    return Atlas{uv_set, split, split_submeshes(scene, submeshes, non_finite, split, uv_set, options)};
  };
  if (options.split == Split::kAuto && !options.part_pages.empty()) return make_atlas(uv_sets[0], Split::kNone);
  if (options.split != Split::kAuto && uv_sets.size() == 1) return make_atlas(uv_sets[0], options.split);

  const std::vector<Split> splits = options.split == Split::kAuto
                                        ? std::vector{Split::kNone, Split::kMaterial, Split::kObject, Split::kBoth}
                                        : std::vector{options.split};
  if (uv_sets.size() == 1 && make_atlas(uv_sets[0], Split::kBoth).sets.size() == 1) {
    return make_atlas(uv_sets[0], Split::kNone);
  }
  for (const int uv_set : uv_sets) {
    std::vector<Atlas> rejected;
    for (const Split split : splits) {
      Atlas atlas = make_atlas(uv_set, split);
      const auto is_same = [&](const Atlas& other) {
        return std::ranges::equal(atlas.sets, other.sets, {}, &TextureSet::parts, &TextureSet::parts);
      };
      if (std::ranges::any_of(rejected, is_same)) continue;
      if (passes_overlap_test(scene, atlas.sets, compute)) return atlas;
      rejected.push_back(std::move(atlas));
    }
  }
  return make_atlas(std::ranges::min(uv_sets), options.split == Split::kAuto ? Split::kMaterial : options.split);
}

/// Adds each duplicate submesh to the texture set of its original, without adding its triangles.
Atlas choose_with_instances(const Scene& scene, Indices submeshes, const AtlasOptions& options,
                            const Compute& compute) {
  const Indices non_finite = find_non_finite_triangles(scene.mesh);
  // With non-finite triangles, an original could lack a triangle that its duplicate has.
  const bool merge_instances = options.merge_instances && options.split == Split::kAuto && non_finite.empty();
  if (!merge_instances) return choose_atlas(scene, submeshes, non_finite, options, compute);
  const std::map<std::uint32_t, std::uint32_t> originals = find_duplicate_submeshes(scene, submeshes);
  std::erase_if(submeshes, [&](std::uint32_t submesh) { return originals.contains(submesh); });
  Atlas atlas = choose_atlas(scene, submeshes, non_finite, options, compute);
  std::vector<TextureSet*> set_by_submesh(scene.parts.size());
  for (TextureSet& set : atlas.sets) {
    for (const std::uint32_t submesh : set.parts) set_by_submesh[submesh] = &set;
  }
  for (const auto& [submesh, original] : originals) set_by_submesh[original]->parts.push_back(submesh);
  for (TextureSet& set : atlas.sets) std::ranges::sort(set.parts);
  return atlas;
}

}  // namespace

std::string_view name(Split split) {
  using enum Split;
  return find_enum_name(
      split, {{kAuto, "auto"}, {kNone, "none"}, {kMaterial, "material"}, {kObject, "object"}, {kBoth, "both"}});
}

void check_image_size(Size size) {
  if (std::min(size.width, size.height) >= 1 && std::max(size.width, size.height) <= kMaxSize) return;
  throw InputError("--size {}x{}: each side must be from 1 to {}.", size.width, size.height, kMaxSize);
}

Atlas plan_atlas(const Scene& scene, const AtlasOptions& options, const Compute& compute) {
  Indices with_uvs, without_uvs;
  for (const std::uint32_t submesh : select_submeshes(scene, options)) {
    (scene.parts[submesh].uv_sets.any() ? with_uvs : without_uvs).push_back(submesh);
  }
  if (with_uvs.empty()) {
    const bool is_entire_scene = without_uvs.size() == scene.parts.size();
    throw InputError(
        "{}: {} no UVs (texture coordinates), so there is nothing to bake into. Use --unwrap to "
        "generate them.",
        scene.name, is_entire_scene ? "has" : "the selection has");
  }

  Atlas atlas;
  run_in_task_arena(compute, [&] { atlas = choose_with_instances(scene, with_uvs, options, compute); });
  if (options.split == Split::kAuto && atlas.sets.size() == 1) atlas.sets[0].name.clear();
  atlas.parts_without_uvs = std::move(without_uvs);
  return atlas;
}

}  // namespace texkiln
