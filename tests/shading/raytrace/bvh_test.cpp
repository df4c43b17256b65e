
#include <map>

#include "bvh/bvh.h"
#include "bvh/facet.h"
#include "support/random.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

Vec3 make_random_vector(Random& random, float extent) {
  return {random.next_float(-extent, extent), random.next_float(-extent, extent), random.next_float(-extent, extent)};
}

/// Small triangles give few nodes around each point; large ones overlap until the entry nodes overflow.
std::vector<BvhTriangle> make_triangle_soup(Random& random, Vec3 center, float face_size) {
  std::vector<BvhTriangle> faces(3000);
  for (std::uint32_t k = 0; k < faces.size(); ++k) {
    const Vec3 origin = center + make_random_vector(random, 1);
    const Corners corners = {origin, origin + make_random_vector(random, face_size),
                             origin + make_random_vector(random, face_size)};
    faces[k] = {corners, to_float(normalize(compute_area_normal(corners))), k, 0};
  }
  return faces;
}

using ClosestHits = PerPacket<Lanes<std::pair<float, std::uint32_t>>>;

ClosestHits find_closest_hits(std::span<const Bvh> trees, RayStream stream, Simd simd) {
  ClosestHits closest;
  for (auto& lanes : closest) lanes.fill({kInfinity, 0});
  PerPacket<HitPacket> hits;
  for (const Bvh& tree : trees) {
    const PerPacket<LaneMask> hit_lanes = trace_stream(tree, stream, {}, hits.data(), simd);
    EXPECT_EQ(trace_stream(tree, stream, {}, nullptr, simd), hit_lanes);
    for (int k = 0; k < kStreamPackets; ++k) {
      for_each_bit(hit_lanes[k], [&](int lane) {
        closest[k][lane] = std::min(closest[k][lane], {hits[k].distance[lane], hits[k].face[lane]});
      });
    }
  }
  return closest;
}

/// Traces a stream from 16 origins, compares it with brute force over `leaves`, and returns the number of hits.
int compare_with_single_leaves(const Bvh& tree, std::span<const Bvh> leaves, const std::vector<BvhTriangle>& faces,
                               Random& random, Simd simd) {
  PerPacket<RayPacket> packets;
  BvhEntrySet entry_nodes;
  for (int lane = 0; lane < kPacketWidth; ++lane) {
    const BvhTriangle& face = faces[random.next_int(0, static_cast<int>(faces.size()) - 1)];
    const Vec3 point =
        lane % 3 == 0 ? face.corners[0] : interpolate_corners(face.corners, {0.3F, 0.2F}) + face.normal * 0.002F;
    const Vec3 up = lane % 4 == 0 ? Vec3{0, 0, 1} : normalize_or(face.normal + make_random_vector(random, 0.5F));
    const float origin_radius = lane % 2 * 0.1F, t_max = lane % 5 == 0 ? 0.3F : kInfinity;
    entry_nodes.add_lane(tree, lane, {point, origin_radius, up, face.normal, t_max}, simd);
    for (int k = 0; k < kStreamPackets; ++k) {
      const Vec3 direction = tangent_to_world(up, sample_unit_circle(random.next_float(0, 1))) +
                             up * (k < 2 ? 0 : random.next_float(0, 3));
      packets[k].set_ray(lane, point + make_random_vector(random, k % 2 * origin_radius / 2), normalize_or(direction),
                         t_max);
    }
  }
  PerPacket<const RayPacket*> stream;
  for (int k = 0; k < kStreamPackets; ++k) packets[k].lanes = kAllLanes, stream[k] = &packets[k];
  const ClosestHits expected = find_closest_hits(leaves, stream, simd);
  for (const bool use_entry_nodes : {false, true}) {
    for (RayPacket& packet : packets) packet.entry_nodes = use_entry_nodes ? &entry_nodes : nullptr;
    EXPECT_EQ(find_closest_hits({&tree, 1}, stream, simd), expected) << use_entry_nodes;
    EXPECT_EQ(find_closest_hits({&tree, 1}, RayStream(stream).first(1), simd)[0], expected[0]) << use_entry_nodes;
  }
  int hit_count = 0;
  for (const auto& lanes : expected)
    hit_count += std::ranges::count_if(lanes, [](auto hit) { return hit.first < kInfinity; });
  return hit_count;
}

TEST(Bvh, ClosestHitMatchesBruteForce) {
  Random random(3);
  int hit_count = 0;
  for (const float offset : {0.0F, 3000.0F}) {
    for (const float face_size : {0.1F, 1.5F}) {
      const std::vector<BvhTriangle> faces = make_triangle_soup(random, {offset, offset, 0}, face_size);
      // 15 triangles fit in a single leaf, so no inner node can cull them.
      std::vector<Bvh> single_leaves;
      Bvh tree;
      run_in_task_arena({}, [&] {
        tree = build_bvh(faces);
        for (auto first = faces.begin(); first != faces.end(); first += 15)
          single_leaves.push_back(build_bvh({first, first + 15}));
      });
      for (int iteration = 0; iteration < 12; ++iteration) {
        const Simd simd = get_supported_simd()[iteration % get_supported_simd().size()];
        hit_count += compare_with_single_leaves(tree, single_leaves, faces, random, simd);
        ASSERT_FALSE(HasFailure()) << offset << " " << face_size << " " << iteration;
      }
    }
  }
  EXPECT_GT(hit_count, 2000);
}

/// Appends the IDs below `node` in the order of its slots, and expects each box to contain its triangles. Returns the
/// subtree's depth.
int collect_ids(const Bvh& bvh, std::size_t node, const Aabb<Vec3>& parent_box, std::vector<std::uint32_t>& ids) {
  const auto contains_box = [](Aabb<Vec3> outer, const Aabb<Vec3>& inner) {
    const Aabb<Vec3> original = outer;
    outer.add_box(inner);
    return outer.min == original.min && outer.max == original.max;
  };
  const auto& [bounds, children] = bvh.nodes[node];
  int depth = 0;
  for (int slot = 0; slot < kPacketWidth; ++slot) {
    const Aabb<Vec3> box = {{bounds[0][0][slot], bounds[1][0][slot], bounds[2][0][slot]},
                            {bounds[0][1][slot], bounds[1][1][slot], bounds[2][1][slot]}};
    if (box.is_empty()) continue;
    EXPECT_TRUE(contains_box(parent_box, box));
    const std::size_t index = (children[slot] & ~BvhNode::kLeafBit) / kStreamRays;
    if (children[slot] >= 0) {
      depth = std::max(depth, collect_ids(bvh, index, box, ids));
      continue;
    }
    const BvhLeaf& leaf = reinterpret_cast<const BvhLeaf*>(bvh.leaves.data())[index];
    for (int face = 0; face < kPacketWidth && leaf.normals[2][face] != 0; ++face) {
      EXPECT_TRUE(contains_box(box, compute_padded_bounds(leaf.get_corners(face))));
      ids.push_back(leaf.ids[face]);
    }
  }
  return depth + 1;
}

TEST(Bvh, LargeTreeHoldsEachValidTriangleOnceForAnyThreadCount) {
  Random random(5);
  const std::map<std::string, std::function<Vec3(std::uint32_t)>> distributions = {
      {"uniform", [&](std::uint32_t /*id*/) { return make_random_vector(random, 10); }},
      {"coincident", [](std::uint32_t /*id*/) { return Vec3{1, 2, 3}; }},
      {"clustered", [&](std::uint32_t id) { return make_random_vector(random, id % 100 == 0 ? 1e6F : 1); }},
      {"exponential", [](std::uint32_t id) { return Vec3{std::ldexp(1.0F, static_cast<int>(id % 150) - 100), 0, 0}; }}};
  for (const auto& [name, get_origin] : distributions) {
    SCOPED_TRACE(name);
    std::vector<BvhTriangle> faces(40000);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t id = 0; id < faces.size(); ++id) {
      if (id % 7 == 0) continue;
      const Vec3 origin = get_origin(id);
      faces[id] = {{origin, origin + Vec3{0, 0.1F, 0}, origin + Vec3{0, 0, 0.1F}}, {0, 0, 1}, id, 0};
      expected.push_back(id);
    }
    std::array<std::vector<std::uint32_t>, 2> ids;
    const Vec3 infinity = Aabb<Vec3>::make_uniform(kInfinity);
    for (int k = 0; k < 2; ++k) {
      run_in_task_arena({.threads = 1 + 2 * k}, [&] {
        EXPECT_LT(collect_ids(build_bvh(faces), 0, {-infinity, infinity}, ids[k]), Bvh::kMaxDepth);
      });
    }
    EXPECT_TRUE(ids[0] == ids[1]);
    std::ranges::sort(ids[0]);
    EXPECT_TRUE(ids[0] == expected);
  }
}

}  // namespace
}  // namespace texkiln::test
