#include "transfer/surface_projector.h"

#include <map>
#include <numeric>

#include "base/text.h"
#include "raytrace/name_matching.h"
#include "texkiln/error.h"
#include "texkiln/normals.h"

namespace texkiln::rays {
namespace {

constexpr std::uint32_t kNoMatch = ~0U;

}  // namespace

SurfaceProjector& SurfaceProjector::get_or_create(const PrepareContext& context) {
  SceneCache::SharedData& shared = context.scene_cache.shared;
  if (!shared.projector) shared.projector = std::make_shared<SurfaceProjector>(context);
  SurfaceProjector& projection = *shared.projector;
  shared.choices.reach = projection.max_distance_;
  for (const std::uint32_t submesh : context.submeshes) {
    const std::uint32_t object = projection.low_.parts[submesh].object;
    if (projection.low_match_ids_.empty() || projection.low_match_ids_[object] != kNoMatch) continue;
    const std::string name = get_object_name(projection.low_, object);
    throw InputError("{}: no object is named \"{}_high\", to match \"{}\". Rename one, or use --exclude.",
                     projection.high_.scene.name, get_match_key(name), name);
  }
  return projection;
}

SurfaceProjector::SurfaceProjector(const PrepareContext& context)
    : low_(context.scene_cache.scene),
      low_size_(compute_diagonal(compute_bounds(low_.mesh))),
      facets_(tabulate_in_parallel(low_.mesh.triangles.size(),
                                   [&](std::uint32_t face) { return Facet(low_.mesh, face, low_size_); })),
      high_(*context.options.high.scene, context.scene_cache.simd),
      directions_(low_.mesh.triangles.size()),
      has_cage_(context.options.high.cage != nullptr),
      is_source_(context.options.high.is_source) {
  const HighOptions& options = context.options.high;
  if (is_source_ && low_.objects.size() != high_.scene.objects.size())
    throw InputError("HighOptions::is_source needs the same objects in both models.");
  high_.keeps_textures = true;
  if (options.match_names) match_objects();
  if (is_source_)
    low_match_ids_ = high_match_ids_ =
        std::views::iota(0U, static_cast<std::uint32_t>(low_.objects.size())) | std::ranges::to<std::vector>();
  has_cage_ ? compute_cage_directions(*options.cage) : compute_smooth_directions();
  RayTracingScene::get_or_create({high_, {}, 0, context.options, context.compute});
  if (is_source_) {
    initial_distance_ = std::max(low_size_ / 2048, 0x1p-60F);
    retry_distance_ = max_distance_ = std::max(low_size_ / 16, initial_distance_);
    return;
  }
  if (!has_cage_ && !options.reach) build_low_bvh(context.options.atlas);
  measure_distances(options);
}

void SurfaceProjector::prepare_map(const Map& map, const PrepareContext& context) {
  if (std::ranges::find(prepared_maps_, &map) != prepared_maps_.end()) return;
  std::vector<std::uint32_t> parts(high_.scene.parts.size());
  std::iota(parts.begin(), parts.end(), 0);
  prepare_maps(std::array{&map}, {high_, parts, 0, context.options, context.compute, context.is_dry_run});
  context.scene_cache.shared.choices.add(high_.shared.choices);
  if (!context.is_dry_run) prepared_maps_.push_back(&map);
}

void SurfaceProjector::match_objects() {
  std::map<std::string, std::uint32_t> match_ids;
  for (std::uint32_t object = 0; object < high_.scene.objects.size(); ++object) {
    const std::string name = get_object_name(high_.scene, object);
    high_match_ids_.push_back(has_low_suffix(name) ? kNoMatch
                                                   : match_ids.try_emplace(get_match_key(name), object).first->second);
  }
  for (std::uint32_t object = 0; object < low_.objects.size(); ++object) {
    const auto match = match_ids.find(get_match_key(get_object_name(low_, object)));
    low_match_ids_.push_back(match == match_ids.end() ? kNoMatch : match->second);
  }
}

void SurfaceProjector::compute_smooth_directions() {
  Scene smooth;
  smooth.mesh.positions = low_.mesh.positions;
  smooth.mesh.triangles = low_.mesh.triangles;
  smooth.parts = low_.parts;
  smooth.objects = low_.objects;
  for (Submesh& submesh : smooth.parts) submesh.has_normals = submesh.has_tangents = false;
  set_normals(smooth, {NormalOptions::Mode::kSmooth});
  parallel_for_indices(directions_.size(), [&](std::size_t k) {
    Corners& directions = directions_[k];
    directions = gather_corners(smooth.mesh.normals, smooth.mesh.triangles[k]);
    // Smoothed normals follow the winding; imported ones may not. On a folded face either may oppose them alone.
    const Corners normals = gather_corners(low_.mesh.normals, low_.mesh.triangles[k]);
    const Vec3 shading_normal = normals[0] + normals[1] + normals[2];
    const Double3 winding_normal = compute_area_normal(gather_corners(low_.mesh.positions, low_.mesh.triangles[k]));
    if (dot(directions[0] + directions[1] + directions[2], shading_normal) < 0 &&
        dot(winding_normal, to_double(shading_normal)) < 0)
      directions = {-directions[0], -directions[1], -directions[2]};
  });
}

void SurfaceProjector::compute_cage_directions(const Scene& cage) {
  const auto throw_invalid_cage = [&](const std::string& reason) {
    throw InputError(
        "{}: {}. A cage is the baked model with its vertices moved and nothing else changed; "
        "triangulate the model before making it.",
        cage.name, reason);
  };
  if (cage.mesh.triangles.size() != directions_.size()) {
    throw_invalid_cage(
        format_text("has {} triangles, but {} has {}", cage.mesh.triangles.size(), low_.name, directions_.size()));
  }
  std::vector<std::optional<Vec3>> cage_positions(low_.mesh.positions.size());
  for (std::uint32_t triangle = 0; triangle < directions_.size(); ++triangle) {
    const Corners cage_corners = gather_corners(cage.mesh.positions, cage.mesh.triangles[triangle]);
    for (int k = 0; k < 3; ++k) {
      const std::uint32_t vertex = low_.mesh.triangles[triangle][k];
      if (is_finite(cage_corners[k]) && cage_positions[vertex].value_or(cage_corners[k]) != cage_corners[k]) {
        throw_invalid_cage(
            format_text("its connectivity differs from that of {} at {}", low_.name, describe_face(low_, triangle)));
      }
      cage_positions[vertex] = cage_corners[k];
      directions_[triangle][k] = cage_corners[k] - low_.mesh.positions[vertex];
    }
  }
}

SurfaceProjector::ProjectionLine SurfaceProjector::make_line(std::uint32_t triangle, Vec2 barycentrics) const {
  const Facet& facet = facets_[triangle];
  const Corners corners = gather_corners(low_.mesh.positions, low_.mesh.triangles[triangle]);
  barycentrics = facet.clamp_to_interior(barycentrics);
  const Vec3 offset = interpolate_corners(directions_[triangle], barycentrics);
  ProjectionLine line = {interpolate_corners(corners, barycentrics), normalize_or(offset, facet.normal)};
  if (has_cage_) line.cage_distance = length(offset) + 4 * facet.normal_offset;  // It may touch the high-poly model.
  if (bent_edges_) {
    const float proximity = bent_edges_->compute_max_proximity(triangle, line.point);
    const float weight = square(proximity) * (3 - 2 * proximity);
    line.direction = normalize_or(facet.normal * (1 - weight) + line.direction * weight, line.direction);
  }
  line.clearance = 4 * facet.normal_offset;
  if (!low_match_ids_.empty()) line.match_id = low_match_ids_[low_.parts[find_submesh_index(low_, triangle)].object];
  return line;
}

}  // namespace texkiln::rays
