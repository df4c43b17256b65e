#pragma once

#include <array>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "texkiln/draw_files.h"

namespace texkiln::test {

using Color = std::array<double, 4>;

/// Returns an 8x8 draw of a float target, with a strip that fills it. `members` is a JSON object that overrides these.
inline nlohmann::json make_quad_draw(const std::string& fragment_shader, std::string_view members = "{}") {
  nlohmann::json draw = nlohmann::json::parse(R"({
    "width": 8, "height": 8, "targets": ["rgba32f"], "state": {"topology": "triangle-strip"},
    "vertex_shader": ["#version 450", "in vec4 position;", "void main() { gl_Position = position; }"],
    "attributes": {"position": [-1,-1,0,1, 1,-1,0,1, -1,1,0,1, 1,1,0,1]}})");
  draw["fragment_shader"] = {"#version 450", "layout(location = 0) out vec4 color;", fragment_shader};
  draw.merge_patch(nlohmann::json::parse(members));
  return draw;
}

inline DrawFile load_draw(const nlohmann::json& draw) {
  const TempDirectory directory;
  InputFiles inputs;
  return load_draw_file(directory.write_file("draw.json", draw.dump()), inputs);
}

struct RenderedDraw {
  Image image;
  TargetFormat format;

  /// `y` counts from the framebuffer's first row.
  Color get_pixel(int x, int y) const { return format.load_pixel(image, x, y); }
};

inline RenderedDraw render_draw(const nlohmann::json& draw, const ReadCommand& read = {}, const Compute& compute = {}) {
  DrawFile file = load_draw(draw);
  const std::size_t index = file.add_readback(read);
  std::vector<Image> readbacks;
  make_cpu_renderer(file.commands, compute)->render_frame(readbacks);
  return {std::move(readbacks[index]), file.commands.get_format(read)};
}

}  // namespace texkiln::test
