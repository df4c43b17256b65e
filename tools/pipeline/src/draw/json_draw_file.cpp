#include "draw/json_draw_file.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "draw/json_resources.h"
#include "draw/json_state.h"

namespace texkiln {
namespace {

const std::string kDrawKeys =
    "vertex_shader fragment_shader defines uniforms textures attributes indices first count instances state";
const std::string kFileKeys =
    " $schema name description seed model references width height conventions targets draws probes positions colors "
    "clip_from_world";

/// A file without shaders, as `cases` writes for the rasterizer, draws its vertex colours.
void add_default_shaders(Json& json) {
  // The layouts make them valid for Vulkan too.
  const std::string header = "#version 330\n#extension GL_ARB_separate_shader_objects : require";
  json["vertex_shader"] = {header,
                           "layout(std140) uniform Camera { mat4 clip_from_world; };",
                           "layout(location = 0) in vec3 position;",
                           "layout(location = 1) in vec4 color;",
                           "layout(location = 0) out vec4 shade;",
                           "void main() { gl_Position = clip_from_world * vec4(position, 1.0); shade = color; }"};
  json["fragment_shader"] = {header, "layout(location = 0) in vec4 shade;", "layout(location = 0) out vec4 color;",
                             "void main() { color = shade; }"};
  json.emplace("targets", Json::array({"srgb8"}));
  Json attributes = Json::object();
  attributes["position"] = std::move(json["positions"]);
  attributes["color"] = std::move(json["colors"]);
  json["attributes"] = std::move(attributes);
  Json matrix = std::move(json["clip_from_world"]);
  json["uniforms"] = Json::object();
  json["uniforms"]["clip_from_world"] = std::move(matrix);
}

TargetFormat read_target(const JsonValue& json) {
  const int index = json.to_choice("r8 rgba8 r16 rgba16 r16f rgba16f r32f rgba32f r32i rgba32i r32ui rgba32ui srgb8");
  if (index == 12) return {{4, Depth::kUint8}, true};
  return {{index % 2 == 0 ? 1 : 4, static_cast<Depth>(std::min(index / 2, 3))},
          false,
          static_cast<ShaderType::Scalar>(std::max(index / 2 - 3, 0))};
}

ClearCommand read_clear(const JsonValue& json, const std::string& prefix) {
  ClearCommand clear;
  if (const auto color = json.find_member(prefix + "color")) clear.color = color->to_vector();
  if (const auto depth = json.find_member(prefix + "depth")) clear.depth = static_cast<float>(depth->to_number());
  if (const auto stencil = json.find_member(prefix + "stencil"))
    clear.stencil = static_cast<std::uint8_t>(stencil->to_integer(0, 255));
  return clear;
}

class DrawFileReader {
 public:
  DrawFileReader(const Json& json, const std::filesystem::path& path, InputFiles& inputs)
      : root_(json, path.string() + '#'), resources_(path, inputs), list_(file_.commands) {
    list_.name = path.string();
  }

  DrawFile read_file() {
    root_.check_keys(kDrawKeys + kFileKeys);
    list_.size = {static_cast<int>(root_.get_member("width").to_integer(1, kMaxDrawSize)),
                  static_cast<int>(root_.get_member("height").to_integer(1, kMaxDrawSize))};
    if (const auto conventions = root_.find_member("conventions")) read_conventions(*conventions);
    if (const auto targets = root_.find_member("targets"))
      list_.targets.assign_range(targets->list_elements() | std::views::transform(read_target));
    if (const auto state = root_.find_member("state")) {
      read_render_state(*state, true, default_state_);
      state->read_integer("samples", 1, 16, list_.samples);
      list_.commands.emplace_back(read_clear(*state, "clear_"));
    }
    const std::optional<JsonValue> draws = root_.find_member("draws");
    if (!draws) list_.commands.emplace_back(read_draw({root_}));
    for (const JsonValue& draw : draws ? draws->list_elements() : std::vector<JsonValue>()) {
      const std::optional<JsonValue> clear = draw.find_member("clear");
      draw.check_keys(clear ? "clear" : kDrawKeys);
      if (clear) {
        clear->check_keys("color depth stencil");
        list_.commands.emplace_back(read_clear(*clear, ""));
      } else {
        list_.commands.emplace_back(read_draw({root_, draw}));
      }
    }
    if (const auto probes = root_.find_member("probes")) {
      for (const JsonValue& probe : probes->list_elements()) read_probe(probe);
    }
    return std::move(file_);
  }

 private:
  /// The top level, which has the defaults, and then any draw's own object.
  using Scopes = std::vector<JsonValue>;

  static std::optional<JsonValue> find_innermost(const Scopes& scopes, const std::string& key,
                                                 const std::string& name = "") {
    for (const JsonValue& scope : scopes | std::views::reverse) {
      std::optional<JsonValue> member = scope.find_member(key);
      if (member && !name.empty()) member = member->find_member(name);
      if (member) return member;
    }
    return std::nullopt;
  }

  void read_conventions(const JsonValue& json) {
    json.check_keys("api top_row origin clip_depth fill_rule subpixel_bits matrix interpolation");
    DrawConventions& conventions = list_.conventions;
    // Version 1 of the format has a top_row, and its origin is there.
    conventions.is_bottom_up = !json.find_member("top_row");
    if (const auto api = json.find_member("api")) {
      constexpr std::array<DrawConventions, 3> kApis = {{{}, {false, false, true}, {false, true, true}}};
      const int index = api->to_choice("opengl vulkan direct3d metal webgpu");
      conventions = kApis[std::min(index, 2)];
      default_state_.is_first_vertex_provoking = file_.requires_top_left_rule = index > 0;
    }
    if (const auto row = json.find_member("top_row")) {
      if (row->to_string() != "y = +w" && row->to_string() != "y = -w")
        row->throw_error(R"(expected "y = +w" or "y = -w".)");
      conventions.is_clip_y_up = row->to_string() == "y = +w";
    }
    json.read_choice("origin", "top-left bottom-left", conventions.is_bottom_up);
    json.read_choice("clip_depth", "-w..w 0..w", conventions.has_zero_to_one_depth);
    json.read_choice("fill_rule", "any top-left", file_.requires_top_left_rule);
    int only_value = 0;
    json.read_choice("matrix", "column-major", only_value);
    json.read_choice("interpolation", "perspective", only_value);
    json.read_integer("subpixel_bits", kSubpixelBits, kSubpixelBits, only_value);
  }

  DrawCommand read_draw(const Scopes& scopes) {
    const auto get_shader = [&](const char* key) {
      return find_innermost(scopes, key).or_else([&] { return std::optional(scopes.back().get_member(key)); }).value();
    };
    std::vector<std::string> defines;
    if (const auto list = find_innermost(scopes, "defines")) {
      for (const JsonValue& define : list->list_elements()) defines.push_back(define.to_string());
    }
    DrawCommand draw(resources_.load_program(get_shader("vertex_shader"), get_shader("fragment_shader"), defines));
    draw.state = default_state_;
    draw.state.clip_distance_mask = get_clip_distance_mask(draw.program->vertex.get_interface());
    if (const auto state = scopes.size() > 1 ? scopes.back().find_member("state") : std::nullopt)
      read_render_state(*state, false, draw.state);
    read_uniforms(scopes, draw);
    read_attributes(scopes, draw);
    for (const Shader* shader : {&draw.program->vertex, &draw.program->fragment}) {
      for (const ShaderInterface::SamplerUniform& sampler : shader->get_interface().samplers) {
        const auto texture = sampler.is_used ? find_innermost(scopes, "textures", sampler.name) : std::nullopt;
        if (texture) draw.textures.push_back(resources_.load_texture(*texture, sampler));
      }
    }
    read_range(scopes, draw);
    return draw;
  }

  /// A default may be meant for another draw, so only a draw's own uniforms must exist.
  static void read_uniforms(const Scopes& scopes, DrawCommand& draw) {
    for (const JsonValue& scope : scopes) {
      const std::optional<JsonValue> uniforms = scope.find_member("uniforms");
      if (!uniforms) continue;
      for (const auto& [name, value] : uniforms->list_members()) {
        const std::vector<double> numbers = value.to_numbers();
        value.locate_errors([&] {
          if (!draw.set_uniform(name, numbers) && &scope == &scopes.back())
            throw InputError("neither shader declares this uniform.");
        });
      }
    }
  }

  void read_attributes(const Scopes& scopes, DrawCommand& draw) {
    const std::vector<ShaderInterface::Input>& inputs = draw.program->vertex.get_interface().inputs;
    const auto get_variable = [](const ShaderInterface::Input& input) {
      return input.name.substr(0, input.name.find('['));
    };
    for (const ShaderInterface::Input& input : inputs) {
      if (!input.is_used || input.name == "gl_VertexID" || input.name == "gl_InstanceID") continue;
      const std::string variable = get_variable(input);
      const std::optional<JsonValue> source = find_innermost(scopes, "attributes", variable);
      if (!source)
        scopes.back().throw_error(
            format_text("the vertex shader reads {}, which is not among the attributes.", variable));
      // A matrix or an array has all its columns in one element.
      const auto column_count = static_cast<int>(std::ranges::count(inputs, variable, get_variable));
      const auto column = static_cast<int>(&input - &*std::ranges::find(inputs, variable, get_variable));
      int element_size = column_count * input.type.row_count, divisor = 0;
      source->read_integer("components", column_count > 1 ? element_size : 1, column_count > 1 ? element_size : 4,
                           element_size);
      source->read_integer("divisor", 0, INT32_MAX, divisor);
      const int count = element_size / column_count;
      draw.attributes.push_back(
          {input.name, count, divisor,
           resources_.load_array(*source, element_size, column * count, count, input.type.scalar)});
    }
  }

  void read_range(const Scopes& scopes, DrawCommand& draw) {
    std::optional<std::size_t> element_count;
    for (const VertexAttribute& attribute : draw.attributes) {
      if (attribute.divisor == 0)
        element_count = std::max(element_count.value_or(0), attribute.words->size() / attribute.component_count);
    }
    if (const auto indices = find_innermost(scopes, "indices"); indices && indices->get_json() != false) {
      draw.indices = resources_.load_array(*indices, 1, 0, 1, ShaderType::Scalar::kUint);
      element_count = draw.indices->size();
    }
    for (const JsonValue& scope : scopes) scope.read_integer("first", 0, INT32_MAX, draw.first);
    if (!element_count && !find_innermost(scopes, "count"))
      scopes.back().throw_error("a draw without vertex attributes needs a count.");
    draw.count = std::max<std::size_t>(element_count.value_or(0), draw.first) - draw.first;
    for (const JsonValue& scope : scopes) {
      scope.read_integer("count", 0, kMaxDrawVertices, draw.count);
      scope.read_integer("instances", 0, kMaxDrawVertices, draw.instance_count);
    }
  }

  void read_probe(const JsonValue& json) {
    json.check_keys("rectangle attachment value tolerance");
    PixelProbe probe = {
        json.get_pointer(), 0, {0, 0, list_.size.width, list_.size.height}, json.get_member("value").to_numbers()};
    if (probe.expected.empty() || probe.expected.size() > 4)
      json.throw_error("expected a value of one to four numbers.");
    if (const auto rectangle = json.find_member("rectangle")) probe.rectangle = read_rectangle(*rectangle);
    if (const auto tolerance = json.find_member("tolerance")) probe.tolerance.fill(tolerance->to_number());
    ReadCommand read;
    if (const auto attachment = json.find_member("attachment"); attachment && attachment->get_json().is_number()) {
      read.target = static_cast<int>(attachment->to_integer(0, std::ssize(list_.targets) - 1));
    } else {
      json.read_choice("attachment", "color depth stencil", read.attachment);
    }
    if (read.attachment == ReadCommand::Attachment::kStencil) {
      probe.expected[0] /= 255;
      probe.tolerance[0] = std::max(probe.tolerance[0], 0.5) / 255;
    }
    probe.readback = file_.add_readback(read);
    file_.probes.push_back(std::move(probe));
  }

  JsonValue root_;
  JsonResources resources_;
  DrawFile file_;
  CommandList& list_;
  RenderState default_state_;
};

}  // namespace

DrawFile parse_json_draw_file(std::string_view text, const std::filesystem::path& path, InputFiles& inputs) {
  constexpr int kMaxDepth = 16;
  const auto check_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMaxDepth) throw InputError("{}: is nested over {} deep.", path.string(), kMaxDepth);
    return true;
  };
  Json json;
  try {
    json = Json::parse(text, check_depth, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    throw InputError("{}: is not valid JSON: {}", path.string(), error.what());
  }
  if (json.contains("positions") && !json.contains("vertex_shader")) add_default_shaders(json);
  return DrawFileReader(json, path, inputs).read_file();
}

}  // namespace texkiln
