
#include "geometry/disjoint_sets.h"
#include "geometry/kd_tree.h"
#include "geometry/mesh_adjacency.h"
#include "geometry/vertex_deduplicator.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

TEST(DisjointSets, RootIsTheLowestElement) {
  DisjointSets sets(5);
  sets.merge_sets(4, 3);
  sets.merge_sets(1, 4);
  EXPECT_EQ(sets.find_root(3), 1);
  EXPECT_THAT(std::move(sets).label_sets().labels, ElementsAre(0, 1, 2, 1, 1));
}

TEST(KdTree, FindsPointsInABoxWithoutVisitingAllNodes) {
  const auto get_bounds = [](std::uint32_t index) {
    const Vec2d point = {index % 32 * 1.0, (index >> 5) * 1.0};
    return Aabb<Vec2d>{point, point};
  };
  const KdTree<Vec2d> tree(1024, get_bounds);
  const Aabb<Vec2d> query = {{3, 1}, {4, 2}};
  std::vector<std::uint32_t> found;
  int visit_count = 0;
  EXPECT_FALSE(tree.traverse_nodes([&](std::size_t node) {
    ++visit_count;
    const auto& [bounds, index] = tree.get_node(node);
    if (!bounds.intersects_box(query)) return TraversalStep::kSkipSubtree;
    if (get_bounds(index).intersects_box(query)) found.push_back(index);
    return TraversalStep::kDescend;
  }));
  EXPECT_THAT(found, testing::UnorderedElementsAre(35, 36, 67, 68));
  EXPECT_LT(visit_count, 100);
  EXPECT_TRUE(tree.traverse_nodes([](std::size_t) { return TraversalStep::kStop; }));

  std::vector<std::size_t> path;
  tree.traverse_path(384, [&](std::size_t node) { path.push_back(node); });
  EXPECT_THAT(path, ElementsAre(512, 256, 384));
}

TEST(VertexDeduplicator, IndexesEachSubmeshInOrderOfFirstUse) {
  struct Vertex {
    std::uint32_t position, uv;
    bool operator==(const Vertex&) const = default;
  };
  VertexDeduplicator<Vertex> deduplicator(2);
  EXPECT_EQ(deduplicator.find_or_add_vertex({1, 0}), 0);
  EXPECT_EQ(deduplicator.find_or_add_vertex({1, 7}), 1);
  EXPECT_EQ(deduplicator.find_or_add_vertex({1, 0}), 0);
  deduplicator.begin_submesh();
  EXPECT_EQ(deduplicator.find_or_add_vertex({1, 0}), 2);
  deduplicator.clear_vertices();
  EXPECT_EQ(deduplicator.find_or_add_vertex({1, 7}), 0);
  EXPECT_EQ(deduplicator.get_vertices().size(), 1);
}

TEST(FirstOccurrences, FindsTheLowestIndexOfEachKey) {
  constexpr std::uint32_t kPeriod = 20'011;
  const auto firsts = find_first_occurrences(70'000, [](std::uint32_t k) { return std::array{k % kPeriod, 7U}; });
  for (std::uint32_t k = 0; k < firsts.size(); ++k) ASSERT_EQ(firsts[k], k % kPeriod);
}

TEST(VertexCorners, ListsEachCornerOnceInAscendingOrder) {
  constexpr std::uint32_t kVertexCount = 10'007;
  std::vector<Triangle> triangles(30'000);
  std::vector<std::vector<std::uint32_t>> expected(kVertexCount + 1);
  for (std::uint32_t corner = 0; corner < 3 * triangles.size(); ++corner) {
    triangles[corner / 3][corner % 3] = corner * corner % kVertexCount;
    expected[corner * corner % kVertexCount].push_back(corner);
  }
  VertexCorners adjacency(triangles, expected.size());
  for (std::size_t vertex = 0; vertex < expected.size(); ++vertex)
    ASSERT_TRUE(std::ranges::equal(adjacency.get_corners(vertex), expected[vertex])) << vertex;
}

}  // namespace
}  // namespace texkiln::test
