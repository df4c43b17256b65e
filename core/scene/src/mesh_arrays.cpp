#include "texkiln/mesh_arrays.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

void validate_arrays(const Scene& scene, const MeshArrays& arrays, std::size_t corner_count) {
  const auto require = [&](bool condition, std::string_view message) {
    if (!condition) throw InputError("mesh \"{}\": {}.", arrays.name, message);
  };
  const std::size_t vertex_count = arrays.positions.size();
  require(corner_count > 0 && corner_count % 3 == 0, "expected three corners per triangle, and at least one triangle");
  require(scene.mesh.triangles.size() + corner_count / 3 <= kMaxTriangles &&
              scene.mesh.positions.size() + vertex_count <= kMaxVertices && scene.objects.size() < kMaxObjects,
          "the scene would exceed the maximum triangle, vertex or object count");
  require(std::ranges::all_of(arrays.indices, [&](std::uint32_t index) { return index < vertex_count; }),
          "a vertex index is out of range");
  for (const std::size_t size :
       {arrays.uvs.size(), arrays.uvs1.size(), arrays.normals.size(), arrays.tangents.size(), arrays.colors.size()}) {
    require(size == 0 || size == vertex_count, "an attribute array differs in size from the positions");
  }
}

}  // namespace

void add_mesh(Scene& scene, const MeshArrays& arrays) {
  const std::size_t corner_count = arrays.indices.empty() ? arrays.positions.size() : arrays.indices.size();
  validate_arrays(scene, arrays, corner_count);
  Mesh& mesh = scene.mesh;
  const auto first_vertex = static_cast<std::uint32_t>(mesh.positions.size());
  const auto append = [&]<typename T>(std::vector<T>& target, std::span<const T> source, T fill = {}) {
    if (target.empty() && source.empty()) return;
    target.resize(first_vertex + arrays.positions.size(), fill);
    std::ranges::copy(source, target.begin() + first_vertex);
  };
  append(mesh.positions, arrays.positions), append(mesh.normals, arrays.normals),
      append(mesh.tangents, arrays.tangents);
  append(mesh.colors, arrays.colors, Vec4{1, 1, 1, 1});
  append(mesh.uvs[0], arrays.uvs), append(mesh.uvs[1], arrays.uvs1);
  for (int set = 2; set < kMaxUvSets; ++set) append(mesh.uvs[set], std::span<const Vec2>());
  for (Vec3& position : std::span(mesh.positions).subspan(first_vertex)) {
    if (scene.origin != Vec3{}) position = to_float(to_double(position) - to_double(scene.origin));
  }
  for (std::size_t k = first_vertex; k < mesh.normals.size(); ++k)
    mesh.normals[k] = to_float(normalize(to_double(mesh.normals[k])));

  Submesh submesh = {static_cast<std::uint32_t>(mesh.triangles.size()), static_cast<std::uint32_t>(corner_count / 3),
                     static_cast<std::uint32_t>(scene.objects.size()),
                     static_cast<std::uint32_t>(scene.materials.size())};
  submesh.uv_sets.set(0, !arrays.uvs.empty()).set(1, !arrays.uvs1.empty());
  submesh.has_normals = !arrays.normals.empty(), submesh.has_tangents = !arrays.tangents.empty();
  const auto get_vertex = [&](std::uint32_t corner) {
    return first_vertex + (arrays.indices.empty() ? corner : arrays.indices[corner]);
  };
  for (std::uint32_t corner = 0; corner < corner_count; corner += 3) {
    mesh.triangles.push_back({get_vertex(corner), get_vertex(corner + 1), get_vertex(corner + 2)});
    if (!mesh.faces.empty()) mesh.faces.push_back(mesh.faces.back() + 1);
    if (!mesh.smoothing_groups.empty()) mesh.smoothing_groups.push_back(0);
  }
  scene.parts.push_back(submesh);
  scene.objects.push_back({arrays.name});
  scene.materials.push_back(arrays.material);
}

TextureRef add_image(Scene& scene, Image image) {
  const auto index = static_cast<std::uint32_t>(scene.images.size());
  const auto decode = [source = std::make_shared<const Image>(std::move(image))] {
    Image result(source->size(), source->format());
    std::memcpy(result.row(0), source->row(0), source->stride() * source->height());
    return result;
  };
  scene.images.push_back({format_text("image {}", index), decode});
  return {index};
}

}  // namespace texkiln
