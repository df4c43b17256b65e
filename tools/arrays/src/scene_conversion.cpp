#include "base/text.h"
#include "elements.h"
#include "scene/scene_editing.h"
#include "texkiln/exact_math.h"
#include "texkiln/mesh_arrays.h"

namespace texkiln {
namespace {

using namespace arrays;

template <typename Vector>
Vec3 choose_origin(std::span<const Vector> positions) {
  Aabb<Vector> bounds;
  for (const Vector position : positions) bounds.add_point(position);
  OriginChooser chooser;
  for (const Vector corner : {bounds.min, bounds.max}) chooser.add_position({corner.x, corner.y, corner.z});
  return chooser.choose_origin();
}

void check_attribute_shape(const Array& array, std::initializer_list<int> column_counts, std::size_t vertex_count) {
  if (count_rows(array, column_counts, kMaxVertices) != vertex_count)
    throw_shape_error(array, format_text("({}, {}), a row per position", vertex_count, array.shape[1]));
}

std::vector<Vec4> read_colors(const Array& array, std::size_t vertex_count) {
  check_attribute_shape(array, {3, 4}, vertex_count);
  const bool is_encoded = !is_float(array.type);
  if (is_encoded) read_integers(array, 0, UINT8_MAX);
  const Elements<float> elements = read_finite_values(array);
  const auto decode_color = [&](float value) {
    return is_encoded ? static_cast<float>(exact::srgb_to_linear(value / 255.0)) : value;
  };
  std::vector<Vec4> colors;
  colors.reserve(vertex_count);
  for (const auto row : elements.get_values() | std::views::chunk(array.shape[1])) {
    const float alpha = row.size() == 3 ? 1 : is_encoded ? row[3] / 255 : row[3];
    colors.push_back({decode_color(row[0]), decode_color(row[1]), decode_color(row[2]), alpha});
  }
  return colors;
}

}  // namespace

Scene to_scene(const MeshInput& input) {
  const std::size_t vertex_count = count_rows(input.positions, {3}, kMaxVertices);
  std::deque<Elements<float>> storage;
  const auto read_attribute = [&]<typename Row>(const std::optional<Array>& array, std::span<const Row>& rows) {
    if (!array) return;
    check_attribute_shape(*array, {sizeof(Row) / sizeof(float)}, vertex_count);
    rows = storage.emplace_back(read_finite_values(*array)).template get_rows<Row>();
  };
  MeshArrays mesh = {.name = "mesh", .material = {.metallic = 0}};
  read_attribute(input.positions, mesh.positions);
  const Elements<std::int32_t> triangles = read_triangles(input.indices, vertex_count);
  mesh.indices = triangles.get_rows<std::uint32_t>();
  read_attribute(input.uvs, mesh.uvs);
  read_attribute(input.normals, mesh.normals);
  read_attribute(input.tangents, mesh.tangents);
  const std::vector<Vec4> colors = input.colors ? read_colors(*input.colors, vertex_count) : std::vector<Vec4>();
  mesh.colors = colors;

  Scene scene = {.name = "the mesh", .missing_normals = MissingNormals::kSmoothed};
  if (input.texture && !input.uvs) throw InputError("{}: a texture needs uvs.", input.texture->name);
  if (input.texture) mesh.material.base_color_texture = add_image(scene, to_image(*input.texture));
  add_mesh(scene, mesh);
  scene.origin = input.positions.type == DataType::kFloat32
                     ? choose_origin(mesh.positions)
                     : choose_origin(Elements<double>(input.positions).get_rows<Double3>());
  if (scene.origin != Vec3{}) {
    std::ranges::transform(Elements<double>(input.positions).get_rows<Double3>(), scene.mesh.positions.begin(),
                           [&](Double3 position) { return to_float(position - to_double(scene.origin)); });
  }
  return scene;
}

SceneArrays to_arrays(const std::shared_ptr<const Scene>& scene) {
  const Mesh& mesh = scene->mesh;
  const auto share_rows = [&]<typename Row>(const std::vector<Row>& rows, DataType type = DataType::kFloat32) {
    return make_array(type, rows.data(), {std::ssize(rows), sizeof(Row) / sizeof(float)}, scene);
  };
  const auto share_optional = [&](const auto& rows) {
    return rows.empty() ? std::nullopt : std::optional(share_rows(rows));
  };
  const auto list_ids = [&](std::uint32_t Submesh::* id) {
    const OutputArray<std::uint32_t> ids(DataType::kUint32, {std::ssize(mesh.triangles)});
    for (const Submesh& part : scene->parts)
      std::ranges::fill(ids.values.subspan(part.first_triangle, part.triangle_count), part.*id);
    return ids.array;
  };
  SceneArrays result = {.positions = share_rows(mesh.positions),
                        .indices = share_rows(mesh.triangles, DataType::kUint32),
                        .normals = share_optional(mesh.normals),
                        .colors = share_optional(mesh.colors),
                        .object_ids = list_ids(&Submesh::object),
                        .material_ids = list_ids(&Submesh::material)};
  for (const std::vector<Vec2>& uvs : mesh.uvs) result.uv_sets.push_back(share_optional(uvs));
  if (scene->origin != Vec3{}) {
    const OutputArray<Double3> positions(DataType::kFloat64, {std::ssize(mesh.positions), 3});
    std::ranges::transform(mesh.positions, positions.values.begin(),
                           [&](Vec3 position) { return to_double(position) + to_double(scene->origin); });
    result.positions = positions.array;
  }
  return result;
}

}  // namespace texkiln
