#include "build_geometry.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/parallel_arrays.h"
#include "base/text.h"
#include "scene/scene_editing.h"
#include "texkiln/error.h"
#include "triangulate_mesh.h"

namespace texkiln::interchange {
namespace {

struct SceneCounts {
  std::size_t vertices = 0, triangles = 0;
};

SceneCounts count_instanced_geometry(const SourceModel& model, const std::vector<WeightedMesh>& meshes) {
  SceneCounts counts;
  for (const SourceObject& object : model.objects) {
    for (const std::uint32_t index : object.meshes) {
      counts.vertices += meshes.at(index).positions.size();
      counts.triangles += meshes[index].triangles.size();
    }
  }
  static_assert(kMaxTriangles <= kMaxVertices / 3, "every vertex belongs to a triangle");
  if (counts.triangles > kMaxTriangles || model.objects.size() > kMaxObjects) {
    throw InputError("more than {} triangles or {} objects, instances included. Split the model.", kMaxTriangles,
                     kMaxObjects);
  }
  if (counts.triangles == 0) {
    throw InputError("has no faces. Export the model as a polygon mesh; a point cloud needs surface reconstruction.");
  }
  return counts;
}

/// Sizes each array that any of `meshes` has.
void allocate_mesh(const std::vector<WeightedMesh>& meshes, SceneCounts counts, Mesh& target) {
  const auto allocate_array = [&]<typename T>(std::vector<T>& array, std::size_t count, const auto& get_source) {
    if (std::ranges::any_of(meshes, [&](const Mesh& mesh) { return !std::invoke(get_source, mesh).empty(); }))
      array = make_large_vector<T>(count);
  };
  allocate_array(target.positions, counts.vertices, &Mesh::positions);
  allocate_array(target.normals, counts.vertices, &Mesh::normals);
  allocate_array(target.colors, counts.vertices, &Mesh::colors);
  allocate_array(target.triangles, counts.triangles, &Mesh::triangles);
  allocate_array(target.faces, counts.triangles, &Mesh::faces);
  for (int set = 0; set < kMaxUvSets; ++set)
    allocate_array(target.uvs[set], counts.vertices, [set](const Mesh& mesh) -> const auto& { return mesh.uvs[set]; });
}

Vec3 choose_origin(const SourceModel& model, const std::vector<WeightedMesh>& meshes) {
  OriginChooser chooser;
  for (const SourceObject& object : model.objects) {
    for (const std::uint32_t index : object.meshes) {
      const std::vector<Vec3>& positions = meshes[index].positions;
      const auto measure_block = [&](ArrayBlock block) {
        OriginChooser bounds;
        for (std::size_t i = block.begin; i < block.end; ++i)
          bounds.add_position(transform_point(object.world_from_object, to_double(positions[i])));
        return bounds;
      };
      for (const OriginChooser& bounds : map_blocks(positions.size(), measure_block)) chooser.add_positions(bounds);
    }
  }
  return chooser.choose_origin();
}

/// Appends `mesh` as a submesh of the scene's last object.
void add_instance(const Mesh& mesh, std::uint32_t material, std::uint32_t first_vertex, Scene& scene) {
  Mesh& target = scene.mesh;
  const Matrix& world_from_object = scene.objects.back().world_from_object;
  Submesh submesh = {.first_triangle = scene.parts.empty() ? 0 : scene.parts.back().end_triangle(),
                     .triangle_count = static_cast<std::uint32_t>(mesh.triangles.size()),
                     .object = static_cast<std::uint32_t>(scene.objects.size() - 1),
                     .material = material,
                     .has_normals = !mesh.normals.empty()};
  for (int set = 0; set < kMaxUvSets; ++set) submesh.uv_sets[set] = !mesh.uvs[set].empty();
  parallel_for_indices(mesh.positions.size(), [&](std::size_t i) {
    const std::size_t vertex = first_vertex + i;
    target.positions[vertex] =
        to_float(transform_point(world_from_object, to_double(mesh.positions[i])) - to_double(scene.origin));
    if (submesh.has_normals)
      target.normals[vertex] = to_float(normalize(transform_normal(world_from_object, to_double(mesh.normals[i]))));
    if (!target.colors.empty()) target.colors[vertex] = mesh.colors.empty() ? Vec4{1, 1, 1, 1} : mesh.colors[i];
    for (int set = 0; set < kMaxUvSets; ++set) {
      if (submesh.uv_sets[set]) target.uvs[set][vertex] = mesh.uvs[set][i];
    }
  });

  const bool is_mirrored = is_mirroring(world_from_object);
  const std::uint32_t first = submesh.first_triangle;
  const std::uint32_t first_face = target.faces.empty() || first == 0 ? 0 : target.faces[first - 1] + 1;
  parallel_for_indices(mesh.triangles.size(), [&](std::uint32_t i) {
    const auto [a, b, c] = mesh.triangles[i];
    target.triangles[first + i] = {first_vertex + a, first_vertex + (is_mirrored ? c : b),
                                   first_vertex + (is_mirrored ? b : c)};
    if (!target.faces.empty()) target.faces[first + i] = first_face + (mesh.faces.empty() ? i : mesh.faces[i]);
  });
  scene.parts.push_back(submesh);
}

}  // namespace

void build_geometry(SourceModel& model, Scene& scene) {
  std::vector<std::uint32_t> materials;
  std::size_t skipped_count = 0;
  for (const SourceMesh& source : model.meshes) {
    skipped_count += std::ranges::count_if(source.corner_counts, [](std::uint32_t count) { return count < 3; });
    materials.push_back(source.material.value_or(model.materials.size()));
  }
  const auto convert_mesh = [&](ArrayBlock task) {
    return triangulate_mesh(std::exchange(model.meshes[task.index], {}));
  };
  const std::vector<WeightedMesh> meshes = map_blocks(model.meshes.size(), convert_mesh, 1);
  allocate_mesh(meshes, count_instanced_geometry(model, meshes), scene.mesh);
  if (skipped_count != 0) scene.warnings.push_back(format_text("skipped {} points or lines.", skipped_count));
  scene.origin = choose_origin(model, meshes);

  std::map<std::vector<std::uint32_t>, int> mesh_ids;
  std::uint32_t vertex_count = 0;
  for (SourceObject& object : model.objects) {
    std::erase_if(object.meshes, [&](std::uint32_t index) { return meshes[index].triangles.empty(); });
    if (object.meshes.empty()) continue;
    const int mesh_id = mesh_ids.try_emplace(object.meshes, mesh_ids.size()).first->second;
    scene.objects.push_back({object.name, object.world_from_object, mesh_id});
    for (const std::uint32_t index : object.meshes) {
      add_instance(meshes[index], materials[index], vertex_count, scene);
      if (!model.rig.nodes.empty()) model.rig.bindings.push_back(object.binding);
      if (!model.rig.skins.empty()) {
        model.rig.weights.append_range(meshes[index].weights);
        model.rig.weights.resize(vertex_count + meshes[index].positions.size());
      }
      vertex_count += meshes[index].positions.size();
    }
  }
}

}  // namespace texkiln::interchange
