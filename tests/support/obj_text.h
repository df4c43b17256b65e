#pragma once

#include <string>

#include "base/text.h"

namespace texkiln::test {

/// Returns OBJ text for a quad that faces +Z. The bounds are both positions and UVs (origin at the bottom left).
inline std::string make_obj_quad(double left = 0, double bottom = 0, double right = 1, double top = 1, double z = 0) {
  return format_text(
      "v {0} {1} {4}\nv {2} {1} {4}\nv {2} {3} {4}\nv {0} {3} {4}\nvt {0} {1}\nvt {2} {1}\nvt {2} {3}\nvt {0} {3}\n"
      "f -4/-4 -3/-3 -2/-2 -1/-1\n",
      left, bottom, right, top, z);
}

}  // namespace texkiln::test
