#pragma once

#include <map>

#include "egl/program.h"
#include "texkiln/command_list.h"

namespace texkiln::gl {

/// A built-in array has no divisor, so a constant gl_Color is state of the context.
void set_constant_color(const DrawCommand& draw);

/// Uploads each array of attributes or indices once.
class VertexBindings {
 public:
  /// Returns a vertex array with the attributes and indices of `draw`. Throws InputError.
  Handle make_vertex_array(const DrawCommand& draw, const Program& program);

 private:
  void bind_buffer(GLenum target, const std::vector<std::uint32_t>& words);

  std::map<const void*, Handle> buffers_;
};

}  // namespace texkiln::gl
