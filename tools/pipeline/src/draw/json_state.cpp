#include "draw/json_state.h"

#include "texkiln/command_list.h"

namespace texkiln {
namespace {

bool is_disabled(const JsonValue& json) { return json.get_json() == false; }

void read_stencil_face(const JsonValue& json, StencilState& state) {
  constexpr std::string_view kOps = "keep zero replace increment decrement invert increment-wrap decrement-wrap";
  json.read_choice("compare", kCompareOpNames, state.compare);
  json.read_choice("fail", kOps, state.fail);
  json.read_choice("depth_fail", kOps, state.depth_fail);
  json.read_choice("pass", kOps, state.pass);
  json.read_integer("reference", 0, 255, state.reference);
  json.read_integer("compare_mask", 0, 255, state.compare_mask);
  json.read_integer("write_mask", 0, 255, state.write_mask);
}

std::array<StencilState, 2> read_stencil(const JsonValue& json) {
  const std::string keys = "compare fail depth_fail pass reference compare_mask write_mask";
  json.check_keys(keys + " back");
  std::array<StencilState, 2> faces;
  for (StencilState& face : faces) read_stencil_face(json, face);
  if (const auto back = json.find_member("back")) {
    back->check_keys(keys);
    read_stencil_face(*back, faces[1]);
  }
  return faces;
}

void read_blend_equation(const JsonValue& json, BlendState::Equation& equation) {
  constexpr std::string_view kFactors =
      "zero one src-color one-minus-src-color dst-color one-minus-dst-color src-alpha one-minus-src-alpha dst-alpha "
      "one-minus-dst-alpha constant-color one-minus-constant-color constant-alpha one-minus-constant-alpha "
      "src-alpha-saturate";
  json.read_choice("source", kFactors, equation.source);
  json.read_choice("destination", kFactors, equation.destination);
  json.read_choice("op", "add subtract reverse-subtract min max", equation.op);
}

BlendState read_blend(const JsonValue& json) {
  json.check_keys("source destination op alpha constant");
  BlendState blend;
  read_blend_equation(json, blend.color);
  blend.alpha = blend.color;
  if (const auto alpha = json.find_member("alpha")) {
    alpha->check_keys("source destination op");
    read_blend_equation(*alpha, blend.alpha);
  }
  if (const auto constant = json.find_member("constant")) blend.constant = constant->to_vector();
  return blend;
}

std::uint8_t read_color_mask(const JsonValue& json) {
  std::uint8_t mask = 0;
  for (const char letter : json.to_string()) {
    const std::size_t channel = std::string_view("rgba").find(letter);
    if (channel == std::string_view::npos) json.throw_error("expected some of the letters r, g, b and a.");
    mask |= 1 << channel;
  }
  return mask;
}

/// Sets `field` if `json` has the member `key`, for which false means disabled.
template <typename Field, typename Read>
void read_optional(const JsonValue& json, const char* key, std::optional<Field>& field, const Read& read) {
  if (const auto member = json.find_member(key))
    field = is_disabled(*member) ? std::nullopt : std::optional<Field>(read(*member));
}

}  // namespace

PixelRectangle read_rectangle(const JsonValue& json) {
  const std::vector<JsonValue> values = json.list_elements();
  if (values.size() != 4) json.throw_error("expected x, y, width and height.");
  const auto get_value = [&](int k) {
    return static_cast<int>(values[k].to_integer(k < 2 ? -kMaxDrawSize : 0, kMaxDrawSize));
  };
  return {get_value(0), get_value(1), get_value(2), get_value(3)};
}

void read_render_state(const JsonValue& json, bool is_top_level, RenderState& state) {
  json.check_keys(
      std::string("topology provoking_vertex viewport scissor depth_range depth_clamp cull front_face polygon_mode "
                  "line_width depth_bias_slope depth_bias_units sample_shading sample_mask depth_test depth_write "
                  "stencil blend color_mask") +
      (is_top_level ? " samples clear_color clear_depth clear_stencil" : ""));
  json.read_choice("topology", "point-list line-list line-loop line-strip triangle-list triangle-strip triangle-fan",
                   state.topology);
  json.read_choice("provoking_vertex", "last first", state.is_first_vertex_provoking);
  read_optional(json, "viewport", state.viewport, read_rectangle);
  read_optional(json, "scissor", state.scissor, read_rectangle);
  if (const auto range = json.find_member("depth_range")) {
    const std::vector<double> depths = range->to_numbers(2);
    state.depth_range = {static_cast<float>(depths[0]), static_cast<float>(depths[1])};
  }
  json.read_member("depth_clamp", state.depth_clamp);
  json.read_choice("cull", "none front back", state.cull);
  json.read_choice("front_face", "counter-clockwise clockwise", state.is_front_clockwise);
  json.read_choice("polygon_mode", "point line fill", state.polygon_mode);
  json.read_member("line_width", state.line_width);
  json.read_member("depth_bias_slope", state.depth_bias_slope);
  json.read_member("depth_bias_units", state.depth_bias_units);
  json.read_member("sample_shading", state.sample_shading);
  json.read_integer("sample_mask", 0, UINT32_MAX, state.sample_mask);
  read_optional(json, "depth_test", state.depth_test,
                [](const JsonValue& op) { return static_cast<CompareOp>(op.to_choice(kCompareOpNames)); });
  json.read_member("depth_write", state.depth_write);
  read_optional(json, "stencil", state.stencil, read_stencil);
  read_optional(json, "blend", state.blend, read_blend);
  if (const auto mask = json.find_member("color_mask")) state.color_mask = read_color_mask(*mask);
}

}  // namespace texkiln
