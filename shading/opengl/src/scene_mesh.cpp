#include "scene_mesh.h"

#include "base/text.h"
#include "binding/builtin_inputs.h"
#include "texkiln/maps.h"

namespace texkiln::gl {
namespace {

enum AttributeLocation : int {
  kAtlasUv,
  kPosition,
  kNormal,
  kColor,
  kFirstUv,
  kFirstTangent = kFirstUv + kMaxUvSets,
  kObjectPosition = kFirstTangent + kMaxUvSets,
  kObjectNormal,
  kVertexLight,
  kBarycentrics
};
static_assert(kMaxUvSets == 4, "surface.glsl names each set");

}  // namespace

VertexInputs VertexInputs::operator|(const VertexInputs& other) const {
  return {position || other.position,
          normal || other.normal,
          vertex_color || other.vertex_color,
          uvs | other.uvs,
          tangents | other.tangents,
          object_position || other.object_position,
          object_normal || other.object_normal,
          vertex_light || other.vertex_light,
          barycentrics || other.barycentrics};
}

std::string VertexInputs::make_defines() const {
  std::string attributes, sets;
  const auto declare = [&](bool is_enabled, int location, std::string_view type_and_name) {
    if (is_enabled) attributes += format_text(" X({}, {})", location, type_and_name);
  };
  declare(position, kPosition, "vec3, position");
  declare(normal, kNormal, "vec3, normal");
  declare(vertex_color, kColor, "vec4, vertex_color");
  declare(vertex_light, kVertexLight, "vec3, vertex_light");
  declare(barycentrics, kBarycentrics, "vec2, barycentrics");
  declare(object_position, kObjectPosition, "vec3, object_position");
  declare(object_normal, kObjectNormal, "vec3, object_normal");
  for (int set = 0; set < kMaxUvSets; ++set) {
    declare(uvs[set], kFirstUv + set, format_text("vec2, uv{}", set));
    declare(tangents[set], kFirstTangent + set, format_text("vec4, tangent{}", set));
    if (uvs[set]) sets += format_text(" X({})", set);
  }
  return format_text("#define ATTRIBUTES(X){}\n#define UV_SETS(X){}\n", attributes, sets);
}

// Tangents and barycentrics are per corner, so a mesh with them is not indexed.
template <typename T>
void SceneMesh::add_attribute(int location, std::span<const T> per_vertex) {
  if (is_indexed()) return vertices_.add_attribute(location, per_vertex);
  std::vector<T> per_corner;
  per_corner.reserve(3 * mesh_.triangles.size());
  for (const Triangle& triangle : mesh_.triangles) {
    for (const std::uint32_t vertex : triangle) per_corner.push_back(per_vertex[vertex]);
  }
  vertices_.add_attribute<T>(location, per_corner);
}

SceneMesh::SceneMesh(const Scene& scene, const VertexInputs& inputs) : mesh_(scene.mesh), inputs_(inputs) {
  if (is_indexed()) vertices_.set_indices(std::as_bytes(std::span(mesh_.triangles)));
  if (inputs.position) add_attribute<Vec3>(kPosition, mesh_.positions);
  if (inputs.normal) add_attribute<Vec3>(kNormal, mesh_.normals);
  if (inputs.vertex_color) add_attribute<Vec4>(kColor, mesh_.colors);
  if (inputs.vertex_light) add_attribute<Vec3>(kVertexLight, mesh_.vertex_light);
  if (inputs.barycentrics) {
    std::vector<Vec2> weights(3 * mesh_.triangles.size());
    for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = {k % 3 == 1 ? 1.0F : 0.0F, k % 3 == 2 ? 1.0F : 0.0F};
    vertices_.add_attribute<Vec2>(kBarycentrics, weights);
  }
  if (inputs.object_position) add_attribute<Vec3>(kObjectPosition, compute_object_positions(scene));
  if (inputs.object_normal) add_attribute<Vec3>(kObjectNormal, compute_object_normals(scene));
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (inputs.uvs[set]) add_attribute<Vec2>(kFirstUv + set, mesh_.uvs[set]);
    if (inputs.tangents[set]) vertices_.add_attribute<Vec4>(kFirstTangent + set, compute_corner_tangents(scene, set));
  }
}

void SceneMesh::set_atlas_uvs(std::span<const Vec2> uvs) { add_attribute(kAtlasUv, uvs); }

void SceneMesh::draw_triangles(const Program& program, const Submesh& submesh, std::uint32_t first_triangle,
                               std::uint32_t count, int instance_count) const {
  program.set_uniform("tk_first_triangle", static_cast<int>(first_triangle));
  program.set_uniform("tk_material_index", static_cast<int>(submesh.material));
  program.set_uniform("tk_object_index", static_cast<int>(submesh.object));
  vertices_.draw_triangles(first_triangle, count, instance_count);
}

}  // namespace texkiln::gl
