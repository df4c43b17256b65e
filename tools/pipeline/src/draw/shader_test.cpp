#include "draw/shader_test.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "draw/script_sections.h"
#include "draw/script_textures.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

Vec4 read_vector(ScriptLine& line) {
  const auto read_float = [&] { return static_cast<float>(line.read_number()); };
  return {read_float(), read_float(), read_float(), read_float()};
}

VertexAttribute make_attribute(std::string name, int component_count, std::span<const float> values) {
  const auto words = std::make_shared<std::vector<std::uint32_t>>();
  for (const float value : values) words->push_back(std::bit_cast<std::uint32_t>(value));
  return {std::move(name), component_count, 0, words};
}

/// The four corners of `rectangle`, which holds x, y, width and height, in the order of a triangle strip.
VertexAttribute make_corners(std::string name, Vec4 rectangle) {
  const auto [x, y, width, height] = rectangle;
  return make_attribute(std::move(name), 2, std::array{x, y, x + width, y, x, y + height, x + width, y + height});
}

/// glOrtho() or glFrustum(), of left, right, bottom, top, near and far.
Matrix make_projection(const std::vector<double>& planes, bool is_perspective) {
  Matrix matrix;
  for (int k = 0; k < 3; ++k) {
    const double extent = planes[2 * k + 1] - planes[2 * k], center = (planes[2 * k + 1] + planes[2 * k]) / extent;
    if (!is_perspective) {
      matrix(k, k) = (k < 2 ? 2 : -2) / extent;
      matrix(k, 3) = -center;
    } else {
      matrix(k, k < 2 ? k : 3) = 2 * planes[4] * (k < 2 ? 1 : -planes[5]) / extent;
      matrix(k, 2) = k < 2 ? center : -center;
    }
  }
  matrix(3, 2) = is_perspective ? -1 : 0;
  matrix(3, 3) = is_perspective ? 0 : 1;
  return matrix;
}

class ScriptInterpreter {
 public:
  ScriptInterpreter(const ScriptSections& sections, const std::string& name)
      : sections_(sections), draw_(sections.program), state_(draw_.state), textures_(sections.is_core_profile) {
    file_.commands = {name, sections.size};
    state_.has_program_point_size = sections.is_es;
  }

  DrawFile run_commands() {
    for (const NumberedLine& numbered : sections_.commands) {
      location_ = format_text("{}:{}", file_.commands.name, numbered.number);
      ScriptLine line(numbered.text);
      try {
        if (!line.is_empty() && !run_action(line) && !set_state(line))
          throw InputError("the command \"{}\" is not supported.", numbered.text.substr(0, numbered.text.find('\r')));
      } catch (const InputError& error) {
        throw InputError("{}: {}", location_, error.what());
      }
    }
    return std::move(file_);
  }

 private:
  bool run_action(ScriptLine& line) {
    if (line.match_words("uniform")) {
      set_uniform(line);
    } else if (line.match_words("draw")) {
      return add_draw(line);
    } else if (line.match_words("probe")) {
      return add_probe(line, false);
    } else if (line.match_words("relative probe")) {
      return add_probe(line, true);
    } else if (line.match_words("clear color")) {
      clear_.color = read_vector(line);
    } else if (line.match_words("clear depth")) {
      clear_.depth = static_cast<float>(line.read_number());
    } else if (line.match_words("clear")) {
      file_.commands.commands.emplace_back(clear_);
    } else if (line.match_words("texture")) {
      textures_.create_texture(line);
    } else if (line.match_words("texparameter")) {
      textures_.set_parameter(line);
    } else if (line.match_words("tolerance")) {
      for (std::size_t k = 0; k < tolerance_.size() && !line.is_empty(); ++k) tolerance_[k] = line.read_number();
    } else {
      // The program has linked, and a hint changes no result.
      return line.match_words("link success") || line.match_words("hint");
    }
    return true;
  }

  bool set_state(ScriptLine& line) {
    CompatibilityState& compatibility = state_.compatibility;
    if (const bool is_enabled = line.match_words("enable"); is_enabled || line.match_words("disable")) {
      set_capability(line, is_enabled);
    } else if (line.match_words("ortho")) {
      std::vector<double> planes = {0, 1.0 * sections_.size.width, 0, 1.0 * sections_.size.height, -1, 1};
      if (!line.is_empty()) std::ranges::copy(line.read_numbers(4), planes.begin());
      compatibility.projection = make_projection(planes, false);
    } else if (line.match_words("frustum")) {
      compatibility.projection = make_projection(line.read_numbers(6), true);
    } else if (line.match_words("clip plane")) {
      const int index = line.read_choice("0 1 2 3 4 5 6 7");
      compatibility.clip_planes[index] = read_vector(line);
    } else if (line.match_words("shade model")) {
      compatibility.has_flat_shading = line.read_choice("smooth flat") == 1;
    } else if (line.match_words("provoking vertex")) {
      state_.is_first_vertex_provoking = line.read_choice("first last") == 0;
    } else if (line.match_words("polygon mode GL_FRONT_AND_BACK")) {
      state_.polygon_mode = static_cast<PolygonMode>(line.read_choice("GL_POINT GL_LINE GL_FILL"));
    } else if (line.match_words("depthfunc")) {
      depth_function_ = static_cast<CompareOp>(
          line.read_choice("GL_NEVER GL_LESS GL_EQUAL GL_LEQUAL GL_GREATER GL_NOTEQUAL GL_GEQUAL GL_ALWAYS"));
      if (state_.depth_test) state_.depth_test = depth_function_;
    } else if (line.match_words("color")) {
      color_ = read_vector(line);
    } else {
      return false;
    }
    return true;
  }

  void set_capability(ScriptLine& line, bool is_enabled) {
    if (line.match_words("GL_DEPTH_TEST")) {
      state_.depth_test = is_enabled ? std::optional(depth_function_) : std::nullopt;
    } else if (line.match_words("GL_VERTEX_PROGRAM_TWO_SIDE")) {
      state_.compatibility.has_two_sided_color = is_enabled;
    } else if (line.match_words("GL_PROGRAM_POINT_SIZE")) {
      state_.has_program_point_size = is_enabled;
    } else {
      const int bit = 1 << line.read_choice(
                          "GL_CLIP_PLANE0 GL_CLIP_PLANE1 GL_CLIP_PLANE2 GL_CLIP_PLANE3 GL_CLIP_PLANE4 GL_CLIP_PLANE5 "
                          "GL_CLIP_PLANE6 GL_CLIP_PLANE7");
      state_.clip_distance_mask = (state_.clip_distance_mask & ~bit) | (is_enabled ? bit : 0);
    }
  }

  bool has_sampler(std::string_view name) const {
    return std::ranges::any_of(std::array{&draw_.program->vertex, &draw_.program->fragment}, [&](const Shader* shader) {
      return std::ranges::contains(shader->get_interface().samplers, name, &ShaderInterface::SamplerUniform::name);
    });
  }

  void set_uniform(ScriptLine& line) {
    const std::string_view type = line.read_word(), name = line.read_word();
    if (type.starts_with('d') || type.contains("64")) throw InputError("a uniform of type {} is not supported.", type);
    if (has_sampler(name)) {
      sampler_units_[std::string(name)] = line.read_integer();
      return;
    }
    const auto get_digit = [&](std::size_t index) {
      return index < type.size() && type[index] >= '2' && type[index] <= '4' ? type[index] - '0' : 1;
    };
    const int count = type.starts_with("mat") ? get_digit(3) * get_digit(type.size() - 1) : get_digit(type.size() - 1);
    std::vector<double> values(count);  // piglit takes a missing number as 0.
    for (int k = 0; k < count && !line.is_empty(); ++k)
      values[k] = line.read_number(!type.starts_with('i') && !type.starts_with('u'));
    if (!draw_.set_uniform(name, values)) throw InputError("no shader declares the uniform {}.", name);
  }

  /// Without vertex data, positions are in attribute 0, which gl_Vertex aliases.
  std::string find_position_input() const {
    const std::vector<ShaderInterface::Input>& inputs = draw_.program->vertex.get_interface().inputs;
    const auto get_priority = [](const ShaderInterface::Input& input) {
      return input.name == "gl_Vertex" || input.name == "piglit_vertex" ? 3
             : input.location == 0                                      ? 2
             : input.is_used && !input.is_built_in()                    ? 1
                                                                        : 0;
    };
    const auto best = std::ranges::max_element(inputs, {}, get_priority);
    return best == inputs.end() || get_priority(*best) == 0 ? "" : best->name;
  }

  bool add_draw(ScriptLine& line) {
    DrawCommand draw = draw_;
    const bool is_instanced_rectangle = line.match_words("instanced");
    if (line.match_words("rect")) {
      const bool has_uvs = line.match_words("tex"), is_in_pixels = line.match_words("ortho");
      if (line.match_words("patch")) return false;
      if (is_instanced_rectangle) draw.instance_count = line.read_integer();
      Vec4 rectangle = read_vector(line);
      if (is_in_pixels) {
        const auto width = static_cast<float>(sections_.size.width), height = static_cast<float>(sections_.size.height);
        rectangle = {2 * (rectangle.x / width) - 1, 2 * (rectangle.y / height) - 1, 2 * (rectangle.z / width),
                     2 * (rectangle.w / height)};
      }
      draw.attributes = {make_corners(find_position_input(), rectangle)};
      if (has_uvs) {
        const Vec4 uvs = read_vector(line);
        draw.attributes.append_range(
            std::array{make_corners("gl_MultiTexCoord0", uvs), make_corners("piglit_texcoord", uvs)});
      }
      draw.state.topology = Topology::kTriangleStrip;
      draw.count = 4;
    } else if (line.match_words("arrays")) {
      const bool is_instanced = line.match_words("instanced");
      draw.state.topology = static_cast<Topology>(line.read_choice(
          "GL_POINTS GL_LINES GL_LINE_LOOP GL_LINE_STRIP GL_TRIANGLES GL_TRIANGLE_STRIP GL_TRIANGLE_FAN "
          "GL_QUADS GL_QUAD_STRIP GL_POLYGON"));
      draw.first = line.read_integer();
      draw.count = line.read_integer();
      if (is_instanced) draw.instance_count = line.read_integer();
      draw.attributes = sections_.vertex_data;
    } else {
      return false;
    }
    if (draw.find_attribute("gl_Color") == nullptr) {
      draw.attributes.push_back(make_attribute("gl_Color", 4, std::array{color_.x, color_.y, color_.z, color_.w}));
      draw.attributes.back().divisor = kConstantDivisor;
    }
    bind_textures(draw);
    file_.commands.commands.emplace_back(std::move(draw));
    return true;
  }

  void bind_textures(DrawCommand& draw) const {
    for (const Shader* shader : {&draw.program->vertex, &draw.program->fragment}) {
      for (const ShaderInterface::SamplerUniform& sampler : shader->get_interface().samplers) {
        const auto unit = sampler_units_.find(sampler.name);
        if (sampler.is_used)
          draw.textures.push_back(textures_.get_binding(
              sampler, unit == sampler_units_.end() ? std::max(sampler.binding, 0) : unit->second));
      }
    }
  }

  bool add_probe(ScriptLine& line, bool is_relative) {
    const Size size = sections_.size;
    PixelProbe probe = {location_, 0, {0, 0, size.width, size.height}, {}, tolerance_, line.match_words("warn")};
    const bool is_whole = line.match_words("all"), is_rectangle = line.match_words("rect");
    const int channel_count = line.match_words("rgba")    ? 4
                              : line.match_words("rgb")   ? 3
                              : line.match_words("depth") ? 1
                                                          : 0;
    if (channel_count == 0 || line.match_words("int")) return false;
    const auto read_pixels = [&](int side, bool is_position) {
      if (!is_relative) return line.read_integer();
      const float pixels = static_cast<float>(line.read_number()) * static_cast<float>(side);
      return pixels > 0 ? static_cast<int>(std::min(pixels, static_cast<float>(side - (is_position ? 1 : 0)))) : 0;
    };
    if (!is_whole) {
      probe.rectangle = {read_pixels(size.width, true), read_pixels(size.height, true),
                         is_rectangle ? read_pixels(size.width, false) : 1,
                         is_rectangle ? read_pixels(size.height, false) : 1};
    }
    probe.expected = line.read_numbers(channel_count);
    probe.readback =
        file_.add_readback({channel_count == 1 ? ReadCommand::Attachment::kDepth : ReadCommand::Attachment::kColor});
    file_.probes.push_back(std::move(probe));
    return true;
  }

  const ScriptSections& sections_;
  DrawFile file_;
  DrawCommand draw_;  // The current uniforms and state.
  RenderState& state_;
  ScriptTextures textures_;
  std::map<std::string, int> sampler_units_;
  ClearCommand clear_;
  Vec4 color_ = {1, 1, 1, 1};
  CompareOp depth_function_ = CompareOp::kLess;
  std::array<double, 4> tolerance_ = PixelProbe().tolerance;
  std::string location_;
};

}  // namespace

DrawFile parse_shader_test(std::string_view text, const std::filesystem::path& path) {
  return ScriptInterpreter(parse_script_sections(text, path.string()), path.string()).run_commands();
}

}  // namespace texkiln
