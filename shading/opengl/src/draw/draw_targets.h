#pragma once

#include <vector>

#include "egl/objects.h"
#include "texkiln/command_list.h"

namespace texkiln::gl {

/// The framebuffer of a CommandList, which stays bound for drawing.
class DrawTargets {
 public:
  /// Throws InputError if the driver lacks the sample count.
  explicit DrawTargets(const CommandList& list);

  void clear_attachments(const ClearCommand& clear) const;
  void read_attachment(const ReadCommand& read, Image& image) const;

 private:
  void attach_textures(GLuint framebuffer, int samples);

  const CommandList& list_;
  std::vector<Handle> textures_;
  Handle drawn_{Handle::kFramebuffer}, resolved_{Handle::kFramebuffer};
};

}  // namespace texkiln::gl
