#pragma once

#include <string>

#include "support/scenes.h"
#include "texkiln/shader_maps.h"

namespace texkiln::test {

inline ShaderMaps compile_shader(const std::string& text, const ShaderBindings& bindings = {}) {
  std::string source = text.starts_with('#') ? text : "#version 450\n" + text;
  return {{"test.frag", [source](const std::filesystem::path&) { return source; }}, bindings};
}

/// Returns options that bake every output of `shader` to one image each, with no margin.
inline BakeOptions make_shader_options(const ShaderMaps& shader, Size size = {16, 16}, Depth depth = Depth::kFloat) {
  BakeOptions options = {
      .size = size, .atlas = {.uv_set = 0, .split = Split::kNone}, .margin = 0, .overlap = Overlap::kLast};
  for (const Map& map : shader.maps()) options.maps.push_back({&map, depth});
  return options;
}

inline ShaderBindings::Texture make_texture_binding(std::string name, Size size,
                                                    const std::function<Rgba8(int, int)>& texel) {
  return {std::move(name), {"image", [size, texel] { return make_image(size, texel); }}};
}

inline Scene make_unit_square() { return make_scene(make_rectangle({0, 0}, {1, 1})); }

}  // namespace texkiln::test
