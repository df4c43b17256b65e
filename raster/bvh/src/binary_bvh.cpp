// A parallel SAH builder. The top levels are built over a sample of the triangles, and one counting sort distributes
// all of them to the leaves of that tree. Each of those buckets then fits in the cache, and is a task of its own.
#include "binary_bvh.h"

#include <mutex>
#include <numeric>
#include <ranges>

#include "sah_split.h"

namespace texkiln::rays {
namespace {

constexpr std::size_t kChunkSize = 16384, kMaxSerialCount = 16384, kMinBucketSize = 4096;
/// A bucket's index must fit in a byte.
constexpr int kMaxSampleDepth = 8;
constexpr float kUniformSampleCount = 8192, kAreaSampleCount = 2048;
/// Deeper nodes are halved, which bounds the depth of any tree.
constexpr int kMaxSahDepth = Bvh::kMaxDepth / 2;

using Faces = std::span<std::uint32_t>;

struct Subtree {
  const BinaryNode* root = nullptr;
  /// Indexed as BinaryNode::left_slots: the minimum SAH cost, which is the total area of the wide nodes below.
  Lanes<float> costs{};
  int max_slot_count = 1;  // More slots than this do not lower the cost.
};

/// Computes the SAH-optimal collapse of binary nodes into wide ones by dynamic programming, after Ylitie et al.,
/// "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs" (2017).
Subtree join_subtrees(const Subtree& left, const Subtree& right, std::deque<BinaryNode>& pool) {
  BinaryNode& node = pool.emplace_back(left.root->box, std::array{left.root, right.root});
  node.box.add_box(right.root->box);
  Subtree tree = {&node, {}, std::min(left.max_slot_count + right.max_slot_count, kPacketWidth)};
  for (int k = 1; k < kPacketWidth; ++k) {
    int best_count = 1;
    float best_cost = left.costs[0] + right.costs[k - 1];
    for (int left_count = 2; left_count <= std::min(k, left.max_slot_count); ++left_count) {
      const float cost = left.costs[left_count - 1] + right.costs[k - left_count];
      best_count = cost < best_cost ? left_count : best_count;
      best_cost = std::min(best_cost, cost);
    }
    tree.costs[k] = best_cost;
    node.left_slots[k] = best_count;
  }
  const Vec3 size = node.box.get_size();
  tree.costs[0] = tree.costs.back() + size.x * (size.y + size.z) + size.y * size.z;
  node.root_left_slots = node.left_slots.back();
  for (int k = 1; k < kPacketWidth; ++k) {
    if (tree.costs[0] >= tree.costs[k]) continue;
    tree.costs[k] = tree.costs[0];
    node.left_slots[k] = 0;
  }
  return tree;
}

/// Writes the indices of `range` to `faces`, in the order of the leaves.
Subtree build_serially(const PrimitiveRange& range, Faces faces, int depth, std::deque<BinaryNode>& pool) {
  if (faces.size() <= kPacketWidth) {
    Aabb4 box;
    for (std::size_t k = 0; k < faces.size(); ++k) {
      box.add_box(range.primitives[k].box);
      faces[k] = range.primitives[k].get_index();
    }
    pool.push_back({{{box.min[0], box.min[1], box.min[2]}, {box.max[0], box.max[1], box.max[2]}}, {}, faces});
    return {&pool.back()};
  }
  std::optional<SahSplit> split = depth < kMaxSahDepth ? split_by_sah(range) : std::nullopt;
  if (!split) {
    split = {{},
             {make_primitive_range(range.primitives.first(faces.size() / 2)),
              make_primitive_range(range.primitives.subspan(faces.size() / 2))}};
  }
  const std::size_t left_count = split->sides[0].primitives.size();
  const Subtree left = build_serially(split->sides[0], faces.first(left_count), depth + 1, pool);
  return join_subtrees(left, build_serially(split->sides[1], faces.subspan(left_count), depth + 1, pool), pool);
}

std::size_t count_chunks(std::size_t count) { return (count + kChunkSize - 1) / kChunkSize; }

/// Calls `body(chunk, indices)` in parallel, on fixed ranges that partition [0, count).
void for_each_chunk(std::size_t count, const auto& body) {
  parallel_for_each(count_chunks(count), [&](std::size_t chunk) {
    body(chunk, std::views::iota(chunk * kChunkSize, std::min(count, (chunk + 1) * kChunkSize)));
  });
}

/// A stable, parallel counting sort of the faces that `get_face(position)` returns, by `get_bucket(face,
/// previous_bucket)`. Returns the ranges of `output`.
std::vector<Faces> sort_into_buckets(Faces output, std::size_t bucket_count, const auto& get_face,
                                     const auto& get_bucket) {
  const auto buckets = std::make_unique_for_overwrite<std::uint8_t[]>(output.size());
  const auto input = std::make_unique_for_overwrite<std::uint32_t[]>(output.size());
  std::vector<std::array<std::uint32_t, 1 << kMaxSampleDepth>> offsets(count_chunks(output.size()));
  for_each_chunk(output.size(), [&](std::size_t chunk, auto positions) {
    std::uint8_t bucket = 0;
    for (const std::size_t k : positions) {
      input[k] = get_face(k);
      bucket = get_bucket(input[k], bucket);
      buckets[k] = bucket;
      ++offsets[chunk][bucket];
    }
  });
  std::vector<Faces> ranges;
  for (std::uint32_t end = 0; ranges.size() < bucket_count;) {
    const std::uint32_t begin = end;
    for (auto& chunk_offsets : offsets) end += std::exchange(chunk_offsets[ranges.size()], end);
    ranges.push_back(output.subspan(begin, end - begin));
  }
  for_each_chunk(output.size(), [&](std::size_t chunk, auto positions) {
    for (const std::size_t k : positions) output[offsets[chunk][buckets[k]]++] = input[k];
  });
  return ranges;
}

/// The top levels of a subtree, whose leaves are buckets.
class SampleTree {
 public:
  SampleTree(std::span<SahPrimitive> samples, float max_bucket_weight) : max_bucket_weight_(max_bucket_weight) {
    root_ = add_node(make_primitive_range(samples), {Aabb4().max, Aabb4().min}, 0);
  }

  /// `hint` is a bucket to try first. A mesh's consecutive triangles are mostly in one.
  std::uint8_t find_bucket(Float4 centroid, std::uint8_t hint) const {
    const Int4 is_inside = (centroid >= cells_[hint].min) & (centroid < cells_[hint].max);
    if ((is_inside[0] & is_inside[1] & is_inside[2]) != 0) return hint;
    int node = root_;
    while (node >= 0) {
      const auto& [plane, children] = nodes_[node];
      node = children[centroid[plane.axis] < plane.position ? 0 : 1];
    }
    return ~node;
  }

  Subtree join_buckets(std::span<const Subtree> buckets, std::deque<BinaryNode>& pool) const {
    std::vector<Subtree> joined;
    const auto get_subtree = [&](int node) { return node < 0 ? buckets[~node] : joined[node]; };
    for (const Node& node : nodes_)
      joined.push_back(join_subtrees(get_subtree(node.children[0]), get_subtree(node.children[1]), pool));
    return get_subtree(root_);
  }

  std::vector<int> bucket_depths;

 private:
  struct Node {
    SplitPlane plane;
    std::array<int, 2> children;  // The index of an earlier node, or the complement of a bucket's.
  };

  int add_node(const PrimitiveRange& range, const Aabb4& cell, int depth) {
    float weight = 0;
    for (const SahPrimitive& sample : range.primitives) weight += sample.get_weight();
    const std::optional<SahSplit> split =
        depth < kMaxSampleDepth && weight > max_bucket_weight_ ? split_by_sah(range) : std::nullopt;
    if (!split) {
      bucket_depths.push_back(depth);
      cells_.push_back(cell);
      return -static_cast<int>(bucket_depths.size());
    }
    Aabb4 left = cell, right = cell;
    left.max[split->plane.axis] = std::min(cell.max[split->plane.axis], split->plane.position);
    right.min[split->plane.axis] = std::max(cell.min[split->plane.axis], split->plane.position);
    const std::array children = {add_node(split->sides[0], left, depth + 1),
                                 add_node(split->sides[1], right, depth + 1)};
    nodes_.push_back({split->plane, children});
    return static_cast<int>(nodes_.size()) - 1;
  }

  float max_bucket_weight_;
  std::vector<Node> nodes_;
  std::vector<Aabb4> cells_;  // The centroids that belong to each bucket.
  int root_;
};

class BinaryBvhBuilder {
 public:
  BinaryBvhBuilder(std::size_t face_count, const GetTriangle& get_triangle) : get_triangle_(get_triangle) {
    summary_memory_.reserve_bytes(face_count * sizeof(Float4));
    summaries_ = reinterpret_cast<Float4*>(summary_memory_.data());
    bvh.face_indices = std::make_unique_for_overwrite<std::uint32_t[]>(face_count);
    const std::vector<Faces> by_degeneracy =
        sort_into_buckets({bvh.face_indices.get(), face_count}, 2, std::identity(),
                          [&](std::uint32_t face, std::uint8_t /*previous_bucket*/) {
                            const BvhTriangle triangle = get_triangle(face);
                            const Aabb4 box = SahPrimitive(compute_triangle_bounds(triangle.corners), face).box;
                            Float4 summary = box.get_centroid();
                            summary[kAreaLane] = box.get_half_area();
                            summaries_[face] = summary;
                            return triangle.normal == Vec3{} ? 1 : 0;
                          });
    bvh.root = build_subtree(by_degeneracy[0], 0).root;
  }

  BinaryBvh bvh;

 private:
  static constexpr int kAreaLane = 3;

  std::deque<BinaryNode>& add_pool() {
    const std::scoped_lock lock(mutex_);
    return bvh.node_pools.emplace_front();
  }

  /// Samples by area too, since a few large triangles can decide the best splits.
  std::vector<SahPrimitive> sample_faces(Faces faces) const {
    std::vector<double> chunk_areas(count_chunks(faces.size()));
    for_each_chunk(faces.size(), [&](std::size_t chunk, auto positions) {
      double area = 0;
      for (const std::size_t k : positions) area += summaries_[faces[k]][kAreaLane];
      chunk_areas[chunk] = area;
    });
    const double area_rate = kAreaSampleCount / std::ranges::fold_left(chunk_areas, 0x1p-200, std::plus());
    const double uniform_rate = kUniformSampleCount / static_cast<double>(faces.size());
    std::vector<std::vector<SahPrimitive>> samples(chunk_areas.size());
    for_each_chunk(faces.size(), [&](std::size_t chunk, auto positions) {
      for (const std::uint32_t k : positions) {
        const double probability = std::min(uniform_rate + area_rate * summaries_[faces[k]][kAreaLane], 1.0);
        // The golden ratio's sequence is evenly spread, and resonates with no grid of triangles.
        if (k * 0x9E3779B9U < probability * 0x1p32)
          samples[chunk].emplace_back(compute_triangle_bounds(get_triangle_(faces[k]).corners), faces[k],
                                      static_cast<float>(1 / probability));
      }
    });
    return samples | std::views::join | std::ranges::to<std::vector>();
  }

  Subtree build_bucket(Faces faces, int depth) {
    std::vector<SahPrimitive> primitives;
    primitives.reserve(faces.size());
    for (const std::uint32_t face : faces)
      primitives.emplace_back(compute_padded_bounds(get_triangle_(face).corners), face);
    return build_serially(make_primitive_range(primitives), faces, depth, add_pool());
  }

  Subtree build_subtree(Faces faces, int depth) {
    if (faces.size() <= kMaxSerialCount || depth + kMaxSampleDepth > kMaxSahDepth) return build_bucket(faces, depth);
    std::vector<SahPrimitive> samples = sample_faces(faces);
    const SampleTree top(samples, static_cast<float>(std::max(kMinBucketSize, 2 * faces.size() >> kMaxSampleDepth)));
    if (top.bucket_depths.size() == 1) return build_bucket(faces, depth);
    // No bucket is empty, since each holds a sample.
    const std::vector<Faces> buckets = sort_into_buckets(
        faces, top.bucket_depths.size(), [&](std::size_t k) { return faces[k]; },
        [&](std::uint32_t face, std::uint8_t previous_bucket) {
          return top.find_bucket(summaries_[face], previous_bucket);
        });
    std::vector<Subtree> subtrees(buckets.size());
    parallel_for_each(buckets.size(),
                      [&](std::size_t k) { subtrees[k] = build_subtree(buckets[k], depth + top.bucket_depths[k]); });
    return top.join_buckets(subtrees, add_pool());
  }

  const GetTriangle& get_triangle_;
  AlignedBuffer summary_memory_;
  Float4* summaries_;  // The centroid and the area of each face's AABB.
  std::mutex mutex_;   // Guards `bvh.node_pools`.
};

}  // namespace

BinaryBvh build_binary_bvh(std::size_t face_count, const GetTriangle& get_triangle) {
  return std::move(BinaryBvhBuilder(face_count, get_triangle).bvh);
}

}  // namespace texkiln::rays
