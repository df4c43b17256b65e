// Runs one fragment shader over a square, on the CPU or on OpenGL, with inputs that both represent exactly.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "egl/program.h"
#include "texkiln/shader.h"
#include "texture/texture.h"

namespace texkiln::test {

/// Declares the inputs `uv`, `position` and `normal`, the pixel `cell`, the sampler `image` and the output `color`.
std::string prepend_prelude(std::string_view body);

/// `files` maps the paths that `text` can include to their contents.
Shader compile_test_shader(const std::string& text, const std::map<std::string, std::string>& files = {},
                           const std::vector<std::string>& defines = {});

/// Returns a smooth, tileable pattern.
Image make_sine_image(int size, Depth depth);

/// In row-major order. Discarded pixels are 0.
using Pixels = std::vector<std::array<float, 4>>;

/// `uv` runs from 0 to 1 over `size` pixels, a power of two of at least 4.
class CpuShaderRunner {
 public:
  explicit CpuShaderRunner(int size);

  static bool has_input(const std::string& name);
  void run_shader(const Shader& shader, const ShaderKernel& kernel, const ShaderValues& values);
  Pixels get_pixels(std::size_t output = 0) const;

 private:
  struct Input {
    std::array<std::vector<float>, 3> value, per_x, per_y;
  };
  std::size_t get_lane_index(int x, int y) const;

  int size_;
  std::map<std::string, Input> inputs_;
  std::vector<std::array<std::vector<float>, 4>> outputs_;
  std::vector<LaneMask> surviving_lanes_;
};

/// Returns values with `texture` bound to every sampler.
ShaderValues bind_all_samplers(const Shader& shader, const Texture& texture);

class GlShaderRunner {
 public:
  GlShaderRunner(int size, Depth depth, const Image& image);

  gl::Program link_program(const Shader& shader) const;
  void draw_program(const gl::Program& program) const;
  /// The depth must be float.
  Pixels get_pixels() const;

 private:
  gl::Context context_{"llvmpipe", gl::Profile::kCompatibility};
  gl::ScopedContext current_{context_};
  gl::Texture color_;
  gl::Framebuffer target_;
  gl::Handle image_{gl::Handle::kTexture};
  gl::VertexArray corners_;
};

/// From the files in shaders/, where a line such as "//: name 1e-3 quads" starts each.
struct TestShader {
  std::string name, text;
  float tolerance = 1e-4F;         // Relative above 1. It allows for llvmpipe's own approximations.
  bool quad_origins_only = false;  // Only the first pixel of a 2x2 quad has the same neighbours on both back ends.
};

std::vector<TestShader> load_test_shaders();

}  // namespace texkiln::test
