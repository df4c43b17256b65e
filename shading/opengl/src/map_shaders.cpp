#include "map_shaders.h"

#include <algorithm>

#include "base/text.h"
#include "embedded_shaders.h"
#include "texkiln/error.h"
#include "user_shader.h"

namespace texkiln::gl {
namespace {

/// The attribute that an expression reads, besides the UVs of its textures.
enum RequiredAttribute : std::uint8_t { kNoAttribute, kPosition, kNormal, kVertexColor, kBakedUv };

struct MapExpression {
  MapSemantic semantic;
  std::string_view glsl;
  RequiredAttribute attribute = kNoAttribute;
};

constexpr std::array kExpressions = {
    MapExpression{MapSemantic::kBaseColor, "tk_get_base_color()", kVertexColor},
    MapExpression{MapSemantic::kMetallic, "tk_get_metallic(), 0, 0, 0"},
    MapExpression{MapSemantic::kRoughness, "tk_get_roughness(), 0, 0, 0"},
    MapExpression{MapSemantic::kEmissive, "tk_get_emissive(), 0"},
    MapExpression{MapSemantic::kOrm, "tk_get_occlusion(), tk_get_roughness(), tk_get_metallic(), 0"},
    MapExpression{MapSemantic::kNormal, "tk_get_baked_normal(), 0"},
    MapExpression{MapSemantic::kWorldNormal, "tk_normal, 0", kNormal},
    MapExpression{MapSemantic::kPosition, "(tk_position - tk_position_origin) * tk_position_scale, 0", kPosition},
    MapExpression{MapSemantic::kUv, "SELECT_UV_SET(tk_uv, BAKED_SET), 0, 0", kBakedUv},
    MapExpression{MapSemantic::kVertexColor, "tk_vertex_color", kVertexColor},
    MapExpression{MapSemantic::kMask, "1, 0, 0, 0"},
    MapExpression{MapSemantic::kMaterialId, "tk_material_index + 1, 0, 0, 0"},
    MapExpression{MapSemantic::kObjectId, "tk_object_index + 1, 0, 0, 0"},
    MapExpression{MapSemantic::kTriangleId, "tk_first_triangle + gl_PrimitiveID + 1, 0, 0, 0"},
};

const MapExpression& find_expression(const Map& map) {
  const auto* const entry = std::ranges::find(kExpressions, map.semantic, &MapExpression::semantic);
  // A copy of a built-in map may have another kernel.
  const bool is_builtin = std::ranges::any_of(get_builtin_maps(), [&](const Map& other) { return &other == &map; });
  if (entry != kExpressions.end() && is_builtin) return *entry;
  throw InputError(
      "--backend gl cannot bake {}: it supports only the material, geometry and mask maps. Use --backend cpu.",
      map.name);
}

}  // namespace

void check_has_glsl(const Map& map) {
  if (map.needs(Map::kRays) && (map.shader_output || map.semantic == MapSemantic::kNormal))
    throw InputError("--backend gl has neither --bevel nor traced shader inputs. Use --backend cpu.");
  map.shader_output ? void(map.shader_output->bindings->get_opengl_source()) : void(find_expression(map));
}

MapShader make_map_shader(const Map& map, const Scene& scene, std::span<const std::uint32_t> submeshes, int uv_set) {
  if (map.shader_output) return make_user_shader(map, scene, submeshes);
  const MapExpression& expression = find_expression(map);
  MapShader shader = {format_text("#define BAKED_SET {}\n{}vec4 tk_evaluate() {{ return vec4({}); }}\n", uv_set,
                                  source::maps_glsl, expression.glsl)};
  // Triangles whose normals are not finite are never drawn.
  if (expression.attribute == kNormal) shader.glsl += "#define FINITE\n";
  VertexInputs& inputs = shader.inputs;
  inputs.position = expression.attribute == kPosition;
  inputs.normal = expression.attribute == kNormal;
  inputs.vertex_color = expression.attribute == kVertexColor && !scene.mesh.colors.empty();
  inputs.uvs[uv_set] = expression.attribute == kBakedUv;
  if (map.textures == nullptr) return shader;
  for (const std::uint32_t submesh : submeshes) {
    for (const TextureUse& use : map.textures(scene.materials[scene.parts[submesh].material])) {
      shader.textures.push_back(use);
      inputs.uvs.set(use.ref.uv_set);
      if (!map.needs(Map::kTangents) || use.ref.uv_set == uv_set) continue;
      inputs.normal = true;
      inputs.tangents.set(use.ref.uv_set).set(uv_set);
    }
  }
  return shader;
}

void set_map_uniforms(const Program& program, Depth depth, const Bounds& bounds, Vec3 origin, bool directx_normals) {
  const auto invert_extent = [](float low, float high) { return high > low ? 1 / (high - low) : 0; };
  const auto& [low, high] = bounds;
  program.set_uniform("tk_position_origin", is_integer(depth) ? low : to_float(Double3{} - to_double(origin)));
  program.set_uniform(
      "tk_position_scale",
      is_integer(depth) ? Vec3{invert_extent(low.x, high.x), invert_extent(low.y, high.y), invert_extent(low.z, high.z)}
                        : Vec3{1, 1, 1});
  program.set_uniform("tk_green_sign", directx_normals ? -1.0F : 1.0F);
}

std::string make_encoding_defines(MapKind kind, TexelFormat format) {
  std::string text;
  const auto add_define = [&](std::string_view name, auto value) {
    text += format_text("#define {} {}\n", name, static_cast<int>(value));
  };
  add_define("CHANNELS", format.channels);
  add_define("KIND", kind);
  add_define("COLOR", MapKind::kColor), add_define("DIRECTION", MapKind::kDirection), add_define("ID", MapKind::kId);
  add_define("DEPTH", format.depth);
  add_define("UINT8", Depth::kUint8), add_define("HALF", Depth::kHalf), add_define("FLOAT", Depth::kFloat);
  return text;
}

}  // namespace texkiln::gl
