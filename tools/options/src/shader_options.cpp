#include "option_groups.h"

namespace texkiln {
namespace {

/// Returns a repeatable option whose value starts with NAME=.
/// An existing path is not split, so a file name may contain a colon.
ShaderSettings::TextureFile parse_texture(const ShaderBindings::Text& assignment) {
  const std::size_t colon = assignment.text.rfind(':');
  std::error_code ignored;
  if (colon == std::string::npos || std::filesystem::exists(assignment.text, ignored))
    return {assignment.name, assignment.text};

  ShaderSettings::TextureFile file = {assignment.name, assignment.text.substr(0, colon)};
  Wrap wrap = Wrap::kRepeat;
  for (const std::string& keyword : split_string(assignment.text.substr(colon + 1), ",")) {
    if (match_keyword(keyword, file.srgb, {{"srgb", true}, {"linear", false}}) ||
        match_keyword(keyword, wrap, {{"repeat", Wrap::kRepeat}, {"clamp", Wrap::kClamp}, {"mirror", Wrap::kMirror}}) ||
        match_keyword(keyword, file.sampler,
                      {{"trilinear", {}}, {"bilinear", kBilinearSampler}, {"nearest", kNearestSampler}})) {
      continue;
    }
    throw InputError("\"" + keyword +
                     "\" is none of srgb, linear, repeat, clamp, mirror, trilinear, bilinear, nearest.");
  }
  file.sampler.wrap_u = file.sampler.wrap_v = wrap;
  return file;
}

void parse_storage(const ShaderBindings::Text& assignment, ShaderSettings& shader) {
  for (const std::string& keyword : split_string(assignment.text, ",")) {
    MapKind kind{};
    Depth depth{};
    if (match_keyword(keyword, kind,
                      {{"data", MapKind::kData}, {"color", MapKind::kColor}, {"normal", MapKind::kDirection}})) {
      const auto contradicts = [&](const ShaderBindings::Kind& other) {
        return other.name == assignment.name && other.kind != kind;
      };
      if (std::ranges::any_of(shader.bindings.kinds, contradicts)) throw InputError("another kind was given already.");
      shader.bindings.kinds.push_back({assignment.name, kind});
    } else if (match_keyword(
                   keyword, depth,
                   {{"8", Depth::kUint8}, {"16", Depth::kUint16}, {"half", Depth::kHalf}, {"float", Depth::kFloat}})) {
      if (shader.depths.try_emplace(assignment.name, depth).first->second != depth)
        throw InputError("another depth was given already.");
    } else {
      throw InputError("\"" + keyword + "\" is none of data, color, normal, 8, 16, half, float.");
    }
  }
}

}  // namespace

Option make_assignment_option(const char* name, const char* placeholder, const char* help,
                              const std::function<void(ShaderBindings::Text)>& assign, ValueKind kind,
                              bool is_once_per_name) {
  const auto parse = [placeholder, assign](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals >= text.size() - 1 || text.empty()) throw_expected(placeholder);
    assign({text.substr(0, equals), text.substr(equals + 1)});
  };
  return {name, placeholder, help, kind, parse, {.is_repeatable = true, .is_once_per_name = is_once_per_name}};
}

std::vector<Option> make_shader_options(ShaderSettings& shader, std::function<void()> on_shader) {
  using Text = ShaderBindings::Text;
  Option path = require_value(make_path(
      "--shader", "FILE",
      "A fragment shader of your own: GLSL, Shadertoy's GLSL or SPIR-V. Each `out` is a map, which --map can name.\n"
      "Its inputs are position, normal, tangent, uv, uv1, vertex_color, object_position and object_normal;\n"
      "and the traced maps ao, curvature and thickness.",
      shader.path));
  path.add_side_effect(std::move(on_shader));
  return {
      path,
      require_value(make_path(
          "--vertex-shader", "FILE",
          "A vertex shader, whose outputs are the inputs of --shader. It reads position, normal and tangent in object\n"
          "space, and matrices such as model_matrix. In a bake, one without a projection matrix draws to UV space.",
          shader.vertex_path)),
      make_text("-D,--define", "NAME[=VALUE]", "Define a macro for the shader. This and the next five may be repeated.",
                shader.defines, {}, ValueKind::kAssignment),
      make_assignment_option("--set", "NAME=VALUE", "Set a uniform, as in tint=1,0.5,0.",
                             [&shader](Text assignment) { shader.bindings.values.push_back(std::move(assignment)); }),
      make_assignment_option(
          "--texture", "NAME=FILE[:WORD,...]",
          "The image of a sampler. Keywords, defaults first: linear or srgb; repeat, clamp or mirror;\n"
          "trilinear, bilinear or nearest.",
          [&shader](const Text& assignment) { shader.textures.push_back(parse_texture(assignment)); },
          ValueKind::kPathAssignment),
      make_assignment_option("--bind", "NAME=OURS",
                             "Bind an input, a uniform or a sampler to model data, as in vUv=uv.",
                             [&shader](Text assignment) { shader.bindings.aliases.push_back(std::move(assignment)); }),
      make_assignment_option("--rename", "OUTPUT=NAME", "Give an output's map another name, as in shadertoy=basecolor.",
                             [&shader](Text assignment) { shader.bindings.renames.push_back(std::move(assignment)); }),
      make_assignment_option(
          "--store", "NAME=WORD,...",
          "How an output is stored: as data (unencoded), color (sRGB in integers) or normal;\n"
          "and in 8, 16, half or float. Default: as our map of that name, else data.",
          [&shader](const Text& assignment) { parse_storage(assignment, shader); }, ValueKind::kAssignment,
          /*is_once_per_name=*/false),
      make_text("--normal-from", "OUTPUT", "Make the map normal from an output that is a height in scene units.",
                shader.bindings.height_output)};
}

}  // namespace texkiln
