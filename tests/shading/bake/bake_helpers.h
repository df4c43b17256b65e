#pragma once

#include <ostream>
#include <string_view>

#include "support/scenes.h"
#include "texkiln/bake.h"

namespace texkiln {

inline std::ostream& operator<<(std::ostream& out, const Vec4& v) {
  return out << "(" << v.x << ", " << v.y << ", " << v.z << ", " << v.w << ")";
}

}  // namespace texkiln

namespace texkiln::test {

inline const std::vector<UvTriangle> kUnitSquare = make_rectangle({0, 0}, {1, 1});

/// Bakes one map of a scene that has exactly one page.
inline BakedPage bake_page(const Scene& scene, std::string_view map, Depth depth, BakeOptions options) {
  options.maps = {{&find_map(map), depth}};
  std::vector<BakedPage> pages = bake(scene, options);
  if (pages.size() != 1) throw std::logic_error("expected exactly one page");
  return std::move(pages[0]);
}

inline Image bake_map(const Scene& scene, std::string_view map, Depth depth, const BakeOptions& options) {
  return std::move(bake_page(scene, map, depth, options).maps[0].image);
}

}  // namespace texkiln::test
