#pragma once

#include "texkiln/error.h"

namespace texkiln {

[[noreturn]] inline void throw_opengl_disabled() {
  throw MachineError(
      "OpenGL is not available: this texkiln was built without it. Build it with -DTEXKILN_OPENGL=ON. The CPU back end "
      "does not need it.");
}

}  // namespace texkiln
