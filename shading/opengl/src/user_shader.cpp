#include "user_shader.h"

#include "base/text.h"
#include "embedded_shaders.h"
#include "user_shader_source.h"

namespace texkiln::gl {
namespace {

std::string_view get_swizzle(int components) { return std::string_view("xyzw").substr(0, components); }

/// Also adds the attributes that the expression reads to `shader.inputs`.
std::string make_attribute_expression(const Attribute& attribute, const Scene& scene, MapShader& shader) {
  VertexInputs& inputs = shader.inputs;
  switch (attribute.kind) {
    case Attribute::kPosition:
      inputs.position = true;
      if (scene.origin == Vec3{}) break;
      return format_text("tk_position + vec3({:.9e}, {:.9e}, {:.9e})", scene.origin.x, scene.origin.y, scene.origin.z);
    case Attribute::kNormal: inputs.normal = true; break;
    case Attribute::kVertexColor: inputs.vertex_color = !scene.mesh.colors.empty(); break;
    case Attribute::kObjectPosition: inputs.object_position = true; break;
    case Attribute::kObjectNormal: inputs.object_normal = true; break;
    case Attribute::kBitangent:
    case Attribute::kVarying:
    case Attribute::kTraced: break;  // These are corner inputs, or check_has_glsl() rejects them.
    case Attribute::kUv: inputs.uvs.set(attribute.index); return format_text("tk_uv{}", attribute.index);
    case Attribute::kTangent: inputs.tangents.set(attribute.index); return format_text("tk_tangent{}", attribute.index);
    case Attribute::kTextureUv:
      for (int set = 0; set < kMaxUvSets; ++set) inputs.uvs[set] = inputs.uvs[set] || !scene.mesh.uvs[set].empty();
      return format_text("tk_uv_transforms[{0}] * vec3(SELECT_UV_SET(tk_uv, tk_uv_sets[{0}]), 1.0)", attribute.index);
  }
  return "tk_" + attribute.name;
}

std::string make_corner_expression(const ShaderInterface::Input& input, bool is_flat, int array_index) {
  if (!is_flat) return format_text("tk_interpolate_corners({})", array_index);
  constexpr std::array kConversions = {"uintBitsToFloat", "ivec4", "uvec4"};
  return format_text("{}(tk_load_corner({}, 0))", kConversions.at(static_cast<std::size_t>(input.type.scalar)),
                     array_index);
}

std::string make_output_expression(const Map& map, const std::string& variable, int rows) {
  if (map.shader_output->is_tangent_normal) return variable + ".xyz * vec3(1, tk_green_sign, 1), 0";
  if (rows == 1 && map.channels == 3) return format_text("vec3({}), 0", variable);
  if (rows == 4) return map.channels == 4 ? variable : variable + ".xyz, 0";
  return variable + std::string(", 0, 0, 0", 3 * (4 - rows));
}

}  // namespace

MapShader make_user_shader(const Map& map, const Scene& scene, std::span<const std::uint32_t> submeshes,
                           std::string_view result) {
  const ResolvedBindings& bindings = *map.shader_output->bindings;
  const ShaderInterface& interface = bindings.interface;
  bindings.check_atlas_support();
  bindings.check_uv_sets(scene, submeshes);
  const UserShaderSource source(bindings.get_opengl_source());
  MapShader shader = {.glsl = "vec4 tk_evaluate();", .bindings = &bindings, .user_header = source.header};
  for (const std::uint32_t submesh : submeshes) {
    std::ranges::copy(bindings.get_textures(scene.materials[scene.parts[submesh].material]),
                      std::back_inserter(shader.textures));
  }

  // A view's depth buffer is reversed.
  std::string loads = format_text(
      "  tk_frag_coord = vec4(gl_FragCoord.xy + tk_sample_offset{}, tk_is_view ? vec2(1.0 - gl_FragCoord.z, "
      "gl_FragCoord.w) : "
      "vec2(0.5, 1.0));\n",
      interface.has_integer_pixel_center ? " - 0.5" : "");
  std::string clears;
  int corner_array_count = 0;
  for (std::size_t k = 0; k < bindings.inputs.size(); ++k) {
    const std::optional<Attribute>& input = bindings.inputs[k];
    if (!input) continue;
    if (bindings.is_corner_input(k)) {
      shader.inputs.barycentrics = true;
      loads += format_text("  {} = {}.{};\n", source.get_mangled_name(interface.inputs[k].name),
                           make_corner_expression(interface.inputs[k], bindings.is_flat_input(k), corner_array_count++),
                           get_swizzle(interface.inputs[k].type.row_count));
      continue;
    }
    const std::array<std::string_view, 3> padding = {", 0, 1", ", 1", ""};
    loads += format_text("  {} = vec4({}{}).{};\n", source.get_mangled_name(interface.inputs[k].name),
                         make_attribute_expression(*input, scene, shader), padding.at(input->component_count - 2),
                         get_swizzle(interface.inputs[k].type.row_count));
  }
  for (const ShaderInterface::Output& output : interface.outputs) {
    const std::array<std::string_view, 4> vector_types = {"vec4", "ivec4", "uvec4", "bvec4"};
    clears +=
        format_text("  {} = {}(0).{};\n", source.get_mangled_name(output.name),
                    vector_types.at(static_cast<std::size_t>(output.type.scalar)), get_swizzle(output.type.row_count));
  }
  const ShaderInterface::Output& map_output = interface.outputs[map.shader_output->index];
  // Globals are initialized before main() runs, in declaration order.
  shader.user_code = format_text(
      "uniform mat3x2 tk_uv_transforms[{0}];\nuniform int tk_uv_sets[{0}];\nuniform vec2 tk_sample_offset;\n"
      "uniform float tk_green_sign;\nuniform bool tk_is_view;\nvec4 tk_frag_coord;\n"
      "bool tk_load_inputs();\n{1}{2}bool tk_load_inputs() {{\n{3}{4}  return true;\n}}\n"
      "vec4 tk_evaluate() {{\n  tk_load_inputs();\n{5}  user_main();\n  return vec4({6});\n}}\n",
      get_material_textures().size(),
      source.has_global_initializers ? "bool tk_inputs_loaded = tk_load_inputs();\n" : "", source.code,
      source.has_global_initializers ? "  tk_load_surface();\n" : "", loads, clears,
      result.empty() ? make_output_expression(map, source.get_mangled_name(map_output.name), map_output.type.row_count)
                     : result);
  if (corner_array_count > 0) shader.user_code.insert(0, gl::source::corners_glsl);
  return shader;
}

std::string append_user_code(std::string fragment, const MapShader& shader) {
  if (shader.bindings == nullptr) return fragment;
  return fragment.replace(0, fragment.find('\n') + 1, shader.user_header) + shader.user_code;
}

void set_sample_offset(const Program& program, SampleOffset sample) {
  program.set_uniform("tk_sample_offset",
                      Vec2{static_cast<float>(sample.x) / kSubpixels, static_cast<float>(sample.y) / kSubpixels});
}

}  // namespace texkiln::gl
