#include "texkiln/normals.h"

#include <atomic>

#include "base/text.h"
#include "corner_normals.h"
#include "geometry/vertex_copies.h"
#include "texkiln/compute.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using Mode = NormalOptions::Mode;
using Method = NormalSource::Method;
using Imported = NormalSource::Imported;

/// Prevents rounding from deciding edges at exactly the crease angle, such as a hexagonal prism's at 60 degrees.
constexpr double kCreaseToleranceDegrees = 0.05;
/// Opposite faces of a two-sided surface are never smoothed together: their normals would cancel.
constexpr double kMaxSmoothDegrees = 179.5;

constexpr Vec3 kFallbackNormal = {0, 0, 1};

std::pair<Method, SmoothingRule> choose_smoothing(const Scene& scene, const NormalOptions& options) {
  if (options.mode == Mode::kSmooth) return {Method::kSmooth, {kMaxSmoothDegrees}};
  if (options.mode == Mode::kFlat) return {Method::kFlat, {kMaxSmoothDegrees, [](auto...) { return 0; }}};
  const double crease_degrees = std::min(options.crease_degrees + kCreaseToleranceDegrees, kMaxSmoothDegrees);
  if (options.mode == Mode::kCrease) return {Method::kCrease, {crease_degrees}};
  if (scene.missing_normals == MissingNormals::kFlat) {
    // Isolated zero normals among imported ones are smoothed, since flat shading there would be visible.
    return {Method::kFlat,
            {crease_degrees, [](std::uint32_t, const Submesh& submesh) { return submesh.has_normals ? 1 : 0; }}};
  }
  if (scene.mesh.smoothing_groups.empty()) return {Method::kCrease, {crease_degrees}};
  const auto get_group = [&scene](std::uint32_t triangle, const Submesh&) {
    return scene.mesh.smoothing_groups[triangle];
  };
  return {Method::kSmoothingGroups, {kMaxSmoothDegrees, get_group}};
}

/// A corner whose normal needs a copy of its vertex.
struct SplitCorner : CornerNormal {
  std::uint32_t copy;  // Counts from 0 for each vertex.
};

/// Stores the first distinct normal of each vertex, and appends the corners that have another one to `splits`. A corner
/// with a zero normal uses the normal of another corner of its vertex.
void store_normals(std::span<CornerNormal> corners, std::vector<Vec3>& normals, std::vector<SplitCorner>& splits) {
  const auto differ = [](const CornerNormal& a, const CornerNormal& b) {
    return a.vertex != b.vertex || a.normal != b.normal;
  };
  if (std::ranges::adjacent_find(corners, differ) == corners.end()) corners = corners.last(1);
  const auto get_key = [](const CornerNormal& c) { return to_comparable_bits(c.normal.x, c.normal.y, c.normal.z); };
  // Zero sorts first.
  std::ranges::sort(corners, {}, [&](const CornerNormal& c) { return std::tuple(c.vertex, get_key(c), c.corner); });
  std::uint32_t copy_count = 0;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const CornerNormal& corner = corners[i];
    if (i == 0 || corners[i - 1].vertex != corner.vertex) {
      copy_count = 0;
    } else if (corners[i - 1].normal != Vec3{} && get_key(corners[i - 1]) != get_key(corner)) {
      ++copy_count;
    }
    if (copy_count > 0) {
      splits.push_back({corner, copy_count - 1});
    } else {
      normals[corner.vertex] = corner.normal != Vec3{} ? corner.normal : kFallbackNormal;
    }
  }
}

/// All corners of a vertex are in the same list of `splits`, in ascending order of their copies.
void split_vertices(Scene& scene, const std::vector<std::vector<SplitCorner>>& splits) {
  if (std::ranges::all_of(splits, &std::vector<SplitCorner>::empty)) return;
  const auto for_each_split = [&](const auto& visit) {
    parallel_for_blocks(splits.size(), [&](ArrayBlock block) { std::ranges::for_each(splits[block.index], visit); }, 1);
  };
  Mesh& mesh = scene.mesh;
  const std::size_t old_count = mesh.positions.size();
  UninitializedVector<std::uint32_t> first_copies = tabulate_in_parallel(old_count, [](std::size_t) { return 0U; });
  for_each_split([&](const SplitCorner& split) { first_copies[split.vertex] = split.copy + 1; });
  const std::size_t copy_count = scan_exclusive(first_copies);
  if (old_count + copy_count > kMaxVertices) {
    throw InputError("{}: hard edges require {} vertices; the maximum is {}. Use --normals smooth.", scene.name,
                     old_count + copy_count, kMaxVertices);
  }
  UninitializedVector<std::uint32_t> sources(copy_count);
  for_each_split([&](const SplitCorner& split) { sources[first_copies[split.vertex] + split.copy] = split.vertex; });
  append_vertex_copies(mesh, sources);
  for_each_split([&](const SplitCorner& split) {
    const std::uint32_t copy = old_count + first_copies[split.vertex] + split.copy;
    mesh.triangles[split.corner / 3][split.corner % 3] = copy;
    mesh.normals[copy] = split.normal;
  });
}

bool uses_zero_normal(const Mesh& mesh) {
  const auto is_zero = [&](std::size_t vertex) { return mesh.normals[vertex] == Vec3{}; };
  const auto has_zero = [&](std::size_t triangle) { return std::ranges::any_of(mesh.triangles[triangle], is_zero); };
  return !filter_indices(mesh.normals.size(), is_zero).empty() &&
         !filter_indices(mesh.triangles.size(), has_zero).empty();
}

}  // namespace

NormalSource generate_normals(Scene& scene, const NormalOptions& options) {
  if (!(options.crease_degrees >= 0 && options.crease_degrees <= 180)) {
    throw InputError("--normals must be auto, smooth, flat, or an angle from 0 to 180 degrees.");
  }
  Mesh& mesh = scene.mesh;
  const bool use_imported = options.mode == Mode::kAuto;
  const bool all_imported = use_imported && std::ranges::all_of(scene.parts, &Submesh::has_normals);
  const bool any_imported = use_imported && std::ranges::any_of(scene.parts, &Submesh::has_normals);
  if (all_imported && !uses_zero_normal(mesh)) return {Imported::kAll};

  const auto [method, smoothing] = choose_smoothing(scene, options);
  if (mesh.normals.empty()) mesh.normals = make_large_vector<Vec3>(mesh.positions.size());
  const TriangleSubmeshes submeshes = map_triangles_to_submeshes(scene);
  const bool reads_submeshes = any_imported || std::ranges::any_of(scene.parts, &Submesh::has_tangents);
  const auto prefer_imported_normal = [&](CornerNormal& corner) {
    Submesh& submesh = scene.parts[submeshes[corner.corner / 3] - scene.parts.data()];
    const std::atomic_ref has_tangents(submesh.has_tangents);
    if (use_imported && submesh.has_normals && mesh.normals[corner.vertex] != Vec3{}) {
      corner.normal = mesh.normals[corner.vertex];
    } else if (corner.normal != Vec3{} && has_tangents) {  // Degenerate faces do not invalidate the tangents.
      has_tangents = false;
    }
  };
  std::vector<std::vector<SplitCorner>> splits(count_blocks(mesh.positions.size()));
  for_each_corner_normal(mesh, submeshes, smoothing, [&](std::size_t block, std::span<CornerNormal> corners) {
    if (reads_submeshes) std::ranges::for_each(corners, prefer_imported_normal);
    store_normals(corners, mesh.normals, splits[block]);
  });
  for (Submesh& submesh : scene.parts) submesh.has_normals = true;
  split_vertices(scene, splits);
  const Imported imported = any_imported ? Imported::kSome : Imported::kNone;
  return {all_imported ? Imported::kAllNonzero : imported, method, options.crease_degrees};
}

std::string describe_normals(const NormalSource& source) {
  if (source.imported == Imported::kAll) return "the file's";
  if (source.imported == Imported::kAllNonzero) return "the file's, with zero ones replaced";
  std::string method;
  switch (source.method) {
    case Method::kNone: break;
    case Method::kSmooth: method = "smooth"; break;
    case Method::kFlat: method = "flat"; break;
    case Method::kCrease: method = format_text("smooth up to {:g} degrees", source.crease_degrees); break;
    case Method::kSmoothingGroups: method = "smoothing groups"; break;
  }
  return source.imported == Imported::kSome ? format_text("the file's, and {} where it has none", method) : method;
}

std::string set_normals(Scene& scene, const NormalOptions& options) {
  std::string description;
  run_in_task_arena({}, [&] { description = describe_normals(generate_normals(scene, options)); });
  return description;
}

}  // namespace texkiln
