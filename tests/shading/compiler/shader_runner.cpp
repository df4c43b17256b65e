#include "shading/compiler/shader_runner.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numbers>
#include <sstream>

#include "base/text.h"
#include "support/files.h"

namespace texkiln::test {
namespace {

/// Each component is a * u + b * v + c.
using Plane = std::array<float, 3>;
const std::map<std::string, std::array<Plane, 3>> kInputs = {
    {"uv", {{{1, 0, 0}, {0, 1, 0}, {0, 0, 0}}}},
    {"position", {{{4, 0, -2}, {0, 4, -2}, {1, -2, 0.5F}}}},
    {"normal", {{{0, 1, -0.5F}, {0.5F, 0.25F, 0}, {0, 0, 1}}}},
};

std::string get_member_name(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::string make_vertex_shader() {
  std::string declarations, code;
  for (const auto& [name, planes] : kInputs) {
    const int components = name == "uv" ? 2 : 3;
    declarations += format_text("out vec{} {};\n", components, name);
    for (int k = 0; k < components; ++k) {
      code += format_text("{}[{}] = dot(vec3(corner, 1), vec3({}, {}, {}));\n", name, k, planes[k][0], planes[k][1],
                          planes[k][2]);
    }
  }
  return gl::assemble_shader({"layout(location = 0) in vec2 corner;\n", declarations, "void main() {\n", code,
                              "gl_Position = vec4(corner * 2.0 - 1.0, 0, 1); }"});
}

}  // namespace

std::string prepend_prelude(std::string_view body) {
  return read_bytes(TEXKILN_SMALL_SHADERS "/prelude.glsl") + std::string(body);
}

Shader compile_test_shader(const std::string& text, const std::map<std::string, std::string>& files,
                           const std::vector<std::string>& defines) {
  const auto read = [&](const std::filesystem::path& path) {
    if (path == "a.frag") return text;
    if (!files.contains(path)) throw InputError(path.string() + ": cannot be read.");
    return files.at(path);
  };
  return Shader({"a.frag", read, defines});
}

Image make_sine_image(int size, Depth depth) {
  Image image({size, size}, {4, depth});
  for (int y = 0; y < size; ++y) {
    for (int k = 0; k < 4 * size; ++k) {
      const int x = k / 4, channel = k % 4;
      const double turns = static_cast<double>(x * (channel + 1) + y * (channel - 2)) / size;
      const int level = static_cast<int>(127.6 + 127.4 * std::sin(2 * std::numbers::pi * turns));
      if (depth == Depth::kUint8) image.row<std::uint8_t>(y)[k] = level;
      if (depth == Depth::kFloat) image.row<float>(y)[k] = static_cast<float>(level) / 255;
    }
  }
  return image;
}

bool CpuShaderRunner::has_input(const std::string& name) { return kInputs.contains(get_member_name(name)); }

std::size_t CpuShaderRunner::get_lane_index(int x, int y) const {
  return (y / 4 * (size_ / 4) + x / 4) * 16 + y % 4 * 4 + x % 4;
}

CpuShaderRunner::CpuShaderRunner(int size) : size_(size), surviving_lanes_(size * size / kBlockTexels) {
  const auto extent = static_cast<float>(size);
  auto input_planes = kInputs;
  input_planes["gl_FragCoord"] = {{{extent, 0, 0}, {0, extent, 0}, {0, 0, 0}}};
  for (const auto& [name, planes] : input_planes) {
    Input& input = inputs_[name];
    for (int k = 0; k < 3; ++k) {
      input.per_x[k].assign(kTileTexels, planes[k][0] / extent);
      input.per_y[k].assign(kTileTexels, planes[k][1] / extent);
      input.value[k].resize(size * size);
      for (int y = 0; y < size; ++y) {
        for (int x = 0; x < size; ++x) {
          input.value[k][get_lane_index(x, y)] =
              (planes[k][0] * (x + 0.5F) + planes[k][1] * (y + 0.5F)) / extent + planes[k][2];
        }
      }
    }
  }
}

void CpuShaderRunner::run_shader(const Shader& shader, const ShaderKernel& kernel, const ShaderValues& values) {
  const ShaderInterface& interface = shader.get_interface();
  outputs_.resize(interface.outputs.size());
  const std::vector<LaneMask> lanes(std::min<std::size_t>(surviving_lanes_.size(), kTileBlocks), kAllLanes);
  for (std::size_t block = 0; block < surviving_lanes_.size(); block += lanes.size()) {
    const std::size_t first = block * kBlockTexels;
    // Supplies only the inputs and derivatives that the interface requests.
    const auto get_input = [&](const std::string& name, bool derivatives) {
      ShaderLanes::Input lane_input;
      for (int k = 0; k < 3; ++k) {
        const Input& input = inputs_.at(name);
        lane_input.value[k] = &input.value[k][first];
        if (derivatives) lane_input.ddx[k] = input.per_x[k].data(), lane_input.ddy[k] = input.per_y[k].data();
      }
      return lane_input;
    };
    std::vector<ShaderLanes::Input> inputs;
    inputs.reserve(interface.inputs.size());
    for (const ShaderInterface::Input& input : interface.inputs) {
      inputs.push_back(input.is_used ? get_input(get_member_name(input.name), input.needs_derivatives)
                                     : ShaderLanes::Input());
    }
    std::vector<std::array<float*, 4>> outputs(outputs_.size());
    for (std::size_t k = 0; k < 4 * outputs.size(); ++k) {
      outputs_[k / 4][k % 4].resize(size_ * size_);
      outputs[k / 4][k % 4] = &outputs_[k / 4][k % 4][first];
    }
    kernel.shade_lanes(values, {lanes, inputs, get_input("gl_FragCoord", false).value, nullptr, outputs,
                                std::span(surviving_lanes_).subspan(block)});
  }
}

Pixels CpuShaderRunner::get_pixels(std::size_t output) const {
  Pixels pixels(size_ * size_);
  for (int k = 0; k < size_ * size_; ++k) {
    const std::size_t lane = get_lane_index(k % size_, k / size_);
    if ((surviving_lanes_[lane / kBlockTexels] >> lane % kBlockTexels & 1) == 0) continue;
    for (int channel = 0; channel < 4; ++channel) pixels[k][channel] = outputs_[output][channel][lane];
  }
  return pixels;
}

ShaderValues bind_all_samplers(const Shader& shader, const Texture& texture) {
  ShaderValues values(shader);
  for (std::size_t k = 0; k < shader.get_interface().samplers.size(); ++k) values.set_texture(k, texture);
  return values;
}

GlShaderRunner::GlShaderRunner(int size, Depth depth, const Image& image)
    : color_({size, size}, gl::get_float_format({4, depth})), target_({{&color_}}) {
  const std::array<Vec2, 3> triangle = {{{0, 0}, {2, 0}, {0, 2}}};
  corners_.add_attribute<Vec2>(0, triangle);
  const gl::TextureFormat format = gl::get_float_format(image.format());
  glBindTexture(GL_TEXTURE_2D, image_);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, image.stride() / image.format().bytes());
  glTexImage2D(GL_TEXTURE_2D, 0, format.internal_format, image.width(), image.height(), 0, format.pixel_format,
               format.type, image.row(0));
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
  glGenerateMipmap(GL_TEXTURE_2D);
}

gl::Program GlShaderRunner::link_program(const Shader& shader) const {
  return gl::Program({make_vertex_shader(), shader.get_opengl_source()});
}

void GlShaderRunner::draw_program(const gl::Program& program) const {
  target_.bind_framebuffer();
  target_.clear_colors();
  program.use_program().bind_texture("image", 0, image_);
  corners_.draw_triangles(0, 1);
  glFinish();
}

Pixels GlShaderRunner::get_pixels() const {
  Pixels pixels(color_.get_size().width * color_.get_size().height);
  gl::read_texture(color_, pixels.data(), color_.get_size().width * sizeof(pixels[0]));
  return pixels;
}

std::vector<TestShader> load_test_shaders() {
  std::vector<TestShader> shaders;
  for (const char* name : {"functions.glsl", "control.glsl", "data.glsl"}) {
    std::ifstream file(std::filesystem::path(TEXKILN_SMALL_SHADERS) / name);
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with("//: ")) {
        shaders.back().text += line + '\n';
        continue;
      }
      TestShader& shader = shaders.emplace_back(TestShader{"", prepend_prelude("")});
      std::istringstream words(line.substr(4));
      words >> shader.name;
      for (std::string word; words >> word;) {
        shader.quad_origins_only |= word == "quads";
        if (word != "quads") shader.tolerance = std::stof(word);
      }
    }
  }
  return shaders;
}

}  // namespace texkiln::test
