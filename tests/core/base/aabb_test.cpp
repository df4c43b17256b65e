#include "base/aabb.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

TEST(Aabb, GrowsFromEmpty) {
  Aabb<Vec3> box;
  EXPECT_TRUE(box.is_empty());
  box.add_point({1, 5, -2});
  EXPECT_FALSE(box.is_empty());
  box.add_box({{0, 6, 1}, {2, 8, 1}});
  box.add_box({});
  EXPECT_EQ(box.min, (Vec3{0, 5, -2}));
  EXPECT_EQ(box.get_size(), (Vec3{2, 3, 3}));
  EXPECT_TRUE(box.find_longest_axis() == &Vec3::y);
}

TEST(Aabb, IntersectionIncludesTheBoundary) {
  const Aabb<Vec2d> box = {{0, 0}, {1, 1}};
  EXPECT_TRUE(box.intersects_box({{1, 1}, {2, 2}}));
  EXPECT_FALSE(box.intersects_box({{0, 1.5}, {1, 2}}));
  EXPECT_FALSE(box.intersects_box({}));
}

}  // namespace
}  // namespace texkiln::test
