#pragma once

#include <string>

#include "texkiln/scene.h"

namespace texkiln::test {

/// A draw as an ordinary OpenGL program makes it, which shares no code with our OpenGL back end.
struct GlEngineDraw {
  std::string fragment_shader;  // May read `position`, `uv` and the sampler `image`.
  Size size;
  Matrix clip_from_world;
  int sample_count = 1, max_anisotropy = 1;
  bool has_srgb_texture = false, has_srgb_target = false;
};

/// Renders on llvmpipe, with mip levels by the driver. Returns RGBA8 bytes, bottom row first.
std::string render_with_gl(const Mesh& mesh, const Image& texture, const GlEngineDraw& draw);

}  // namespace texkiln::test
