#include "texkiln/scene.h"

#include <algorithm>

#include "base/aabb.h"
#include "base/parallel_arrays.h"
#include "base/text.h"

namespace texkiln {

Bounds compute_bounds(const Mesh& mesh) {
  const auto measure_block = [&](ArrayBlock block) {
    Aabb<Vec3> block_box;
    for (std::size_t i = block.begin; i < block.end; ++i) {
      if (is_finite(mesh.positions[i])) block_box.add_point(mesh.positions[i]);
    }
    return block_box;
  };
  Aabb<Vec3> box;
  for (const Aabb<Vec3>& block_box : map_blocks(mesh.positions.size(), measure_block)) box.add_box(block_box);
  return box.is_empty() ? Bounds{} : Bounds{box.min, box.max};
}

Bounds compute_world_bounds(const Scene& scene) {
  const Bounds box = compute_bounds(scene.mesh);
  return {to_float(to_double(box.min) + to_double(scene.origin)),
          to_float(to_double(box.max) + to_double(scene.origin))};
}

std::uint32_t find_submesh_index(const Scene& scene, std::uint32_t triangle) {
  const auto next_submesh = std::ranges::upper_bound(scene.parts, triangle, {}, &Submesh::first_triangle);
  return static_cast<std::uint32_t>(next_submesh - scene.parts.begin() - 1);
}

std::string get_object_name(const Scene& scene, std::uint32_t object) {
  const std::string& name = scene.objects[object].name;
  return name.empty() ? format_text("object{}", object + 1) : name;
}

std::string get_material_name(const Scene& scene, std::uint32_t material) {
  const std::string& name = scene.materials[material].name;
  return name.empty() ? format_text("material{}", material + 1) : name;
}

std::string describe_face(const Scene& scene, std::uint32_t triangle) {
  const std::uint32_t face = scene.mesh.faces.empty() ? triangle : scene.mesh.faces[triangle];
  return format_text("face {} of \"{}\"", face + 1,
                     get_object_name(scene, scene.parts[find_submesh_index(scene, triangle)].object));
}

std::string describe_stacked_faces(const Scene& scene, std::uint32_t upper, std::uint32_t lower) {
  const std::string upper_face = describe_face(scene, upper);
  const std::string lower_face = describe_face(scene, lower);
  if (upper_face != lower_face) return upper_face + " lies on " + lower_face;
  return upper_face + (upper == lower ? " repeats over itself" : " folds over itself");
}

}  // namespace texkiln
