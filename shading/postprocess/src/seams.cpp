// Nearly all half-edges have a twin with identical end points; only the rest need a spatial search.
// A half-edge has the index of its origin corner.
#include <cmath>

#include "geometry/edge_overlaps.h"
#include "geometry/mesh_adjacency.h"
#include "texkiln/stitch.h"

namespace texkiln {
namespace {

/// cos(2 degrees), which exceeds the quantization error of 8-bit normals.
constexpr double kSmoothCosine = 0.99939;
constexpr std::uint32_t kNoSet = UINT32_MAX;

/// The most continuous twin that a half-edge has.
enum class TwinKind : std::uint8_t { kNone, kHard, kSmooth };

class SeamFinder {
 public:
  SeamFinder(const Scene& scene, const Atlas& atlas)
      : scene_(scene),
        mesh_(scene.mesh),
        atlas_(atlas),
        submeshes_(map_triangles_to_submeshes(scene)),
        sets_(mesh_.triangles.size(), kNoSet),
        twins_(3 * mesh_.triangles.size()) {
    for (std::uint32_t set = 0; set < atlas.sets.size(); ++set) {
      const Layout layout = atlas.sets[set].layout(mesh_);
      for (const TriangleRange& range : atlas.sets[set].ranges) {
        parallel_for_indices(range.end - range.first, [&](std::uint32_t k) {
          if (is_rasterized(layout.corners(range.first + k))) sets_[range.first + k] = set;
        });
      }
    }
  }

  void add_twin_seams(std::vector<Seam>& seams, const Compute& compute) {
    const std::vector<Triangle> welded = weld_vertices(mesh_, [&](std::uint32_t vertex) {
      return to_comparable_bits(mesh_.positions[vertex].x, mesh_.positions[vertex].y, mesh_.positions[vertex].z);
    });
    const std::size_t vertex_count = mesh_.positions.size();
    VertexCorners corner_lists(welded, vertex_count);
    std::vector<std::vector<Seam>> task_seams((vertex_count + kMeshGrainSize - 1) / kMeshGrainSize);
    parallel_for_each(task_seams.size(), [&](std::size_t task) {
      compute.throw_if_cancelled();
      VertexOneRing one_ring;
      for (std::size_t vertex = task * kMeshGrainSize; vertex < std::min(vertex_count, (task + 1) * kMeshGrainSize);
           ++vertex) {
        one_ring.assign_corners(corner_lists.get_corners(vertex), welded);
        for (const std::array<std::uint32_t, 2>& pair : one_ring.get_adjacent_pairs()) {
          const std::uint32_t incoming = one_ring.get_corner(pair[1]);
          process_twin_edges(one_ring.get_corner(pair[0]), incoming - incoming % 3 + (incoming + 2) % 3,
                             task_seams[task]);
        }
      }
    });
    for (const std::vector<Seam>& task_result : task_seams)
      seams.insert(seams.end(), task_result.begin(), task_result.end());
  }

  void add_overlap_seams(std::vector<Seam>& seams, const Compute& compute) const {
    // A hard edge of a closed object, such as a floor slab, may continue smoothly into another object.
    const TwinKind skip_threshold = scene_.objects.size() > 1 ? TwinKind::kSmooth : TwinKind::kHard;
    const UninitializedVector<std::uint32_t> edges = filter_indices(
        twins_.size(), [&](std::size_t edge) { return twins_[edge] < skip_threshold && sets_[edge / 3] != kNoSet; });
    const std::vector<Segment> segments = tabulate_large_vector(edges.size(), [&](std::size_t k) {
      return Segment{mesh_.positions[get_vertex(edges[k], 0)], mesh_.positions[get_vertex(edges[k], 1)]};
    });
    for (EdgeOverlap overlap : find_edge_overlaps(segments, compute)) {
      overlap.edges = {edges[overlap.edges[0]], edges[overlap.edges[1]]};
      if (is_smooth(overlap)) add_if_uv_discontinuous(overlap, seams);
    }
  }

 private:
  static bool is_rasterized(const std::array<Vec2, 3>& uvs) {
    const auto& [a, b, c] = uvs;
    const auto is_within_limit = [](Vec2 uv) { return std::abs(uv.x) <= kMaxUv && std::abs(uv.y) <= kMaxUv; };
    return std::ranges::all_of(uvs, is_within_limit) &&
           (double{b.x} - a.x) * (double{c.y} - a.y) != (double{b.y} - a.y) * (double{c.x} - a.x);
  }

  std::uint32_t get_vertex(std::uint32_t edge, std::uint32_t offset) const {
    return get_corner_vertex(mesh_.triangles, edge, offset);
  }

  /// Called once with each of two twins as `edge`; updates only twins_[edge].
  void process_twin_edges(std::uint32_t edge, std::uint32_t twin, std::vector<Seam>& seams) {
    if (sets_[edge / 3] == kNoSet || sets_[twin / 3] == kNoSet) return;
    const bool shares_vertices =
        get_vertex(edge, 0) == get_vertex(twin, 1) && get_vertex(edge, 1) == get_vertex(twin, 0);
    if (shares_vertices && sets_[edge / 3] == sets_[twin / 3] &&
        atlas_.sets[sets_[edge / 3]].outside != Outside::kUdim) {
      twins_[edge] = TwinKind::kSmooth;
      return;
    }
    const EdgeOverlap overlap = {{edge, twin}, {{{0, 1}, {1, 0}}}};
    const bool is_continuous = is_smooth(overlap);
    twins_[edge] = std::max(twins_[edge], is_continuous ? TwinKind::kSmooth : TwinKind::kHard);
    if (is_continuous && edge < twin) add_if_uv_discontinuous(overlap, seams);
  }

  bool is_smooth(const EdgeOverlap& overlap) const {
    const auto get_normal = [&](int side, int end) {
      const std::uint32_t edge = overlap.edges[side];
      const double t = overlap.intervals[side][end];
      return normalize(to_double(mesh_.normals[get_vertex(edge, 0)]) * (1 - t) +
                       to_double(mesh_.normals[get_vertex(edge, 1)]) * t);
    };
    return dot(get_normal(0, 0), get_normal(1, 0)) >= kSmoothCosine &&
           dot(get_normal(0, 1), get_normal(1, 1)) >= kSmoothCosine;
  }

  SeamSide make_seam_side(std::uint32_t edge, const std::array<double, 2>& interval) const {
    const std::uint32_t set = sets_[edge / 3];
    const std::vector<Vec2>& uvs = mesh_.uvs[atlas_.sets[set].uv_set];
    const Vec2 a = uvs[get_vertex(edge, 0)], b = uvs[get_vertex(edge, 1)], c = uvs[get_vertex(edge, 2)];
    const auto get_uv = [&](double t) {
      return Vec2{static_cast<float>(a.x * (1 - t) + b.x * t), static_cast<float>(a.y * (1 - t) + b.y * t)};
    };
    const auto get_tile_index = [](double x, double y, double z) {
      return static_cast<int>(std::floor((x + y + z) / 3));
    };
    return {set,
            {get_uv(interval[0]), get_uv(interval[1])},
            {get_tile_index(a.x, b.x, c.x), get_tile_index(a.y, b.y, c.y)},
            submeshes_[edge / 3]->material};
  }

  void add_if_uv_discontinuous(const EdgeOverlap& overlap, std::vector<Seam>& seams) const {
    const SeamSide a = make_seam_side(overlap.edges[0], overlap.intervals[0]),
                   b = make_seam_side(overlap.edges[1], overlap.intervals[1]);
    const bool is_same_image = a.set == b.set && (a.square == b.square || atlas_.sets[a.set].outside != Outside::kUdim);
    if (!is_same_image || a.ends != b.ends) seams.push_back({a, b});
  }

  const Scene& scene_;
  const Mesh& mesh_;
  const Atlas& atlas_;
  TriangleSubmeshes submeshes_;
  std::vector<std::uint32_t> sets_;  // Per triangle.
  std::vector<TwinKind> twins_;      // Per edge.
};

}  // namespace

std::vector<Seam> find_seams(const Scene& scene, const Atlas& atlas, const Compute& compute, bool across_materials) {
  if (scene.mesh.normals.empty())
    throw InputError(scene.name + ": seams cannot be found without normals. Call set_normals first.");
  std::vector<Seam> seams;
  run_in_task_arena(compute, [&] {
    SeamFinder finder(scene, atlas);
    finder.add_twin_seams(seams, compute);
    finder.add_overlap_seams(seams, compute);
  });
  if (!across_materials) std::erase_if(seams, crosses_materials);
  return seams;
}

}  // namespace texkiln
