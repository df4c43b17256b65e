#pragma once

#include <filesystem>

#include "fuzz/fuzz.h"
#include "geometry/tangents.h"
#include "texkiln/export_model.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"

namespace texkiln::test {

/// Checks the invariants documented in scene.h, on which all later stages rely.
inline void check_scene_invariants(const Scene& scene) {
  const Mesh& mesh = scene.mesh;
  const auto is_empty_or_same_size = [](const auto& values, const auto& elements) {
    return values.empty() || values.size() == elements.size();
  };
  check_invariant(is_empty_or_same_size(mesh.normals, mesh.positions) &&
                      is_empty_or_same_size(mesh.tangents, mesh.positions) &&
                      is_empty_or_same_size(mesh.colors, mesh.positions),
                  "vertex attributes have one value per vertex");
  check_invariant(
      is_empty_or_same_size(mesh.faces, mesh.triangles) && is_empty_or_same_size(mesh.smoothing_groups, mesh.triangles),
      "face attributes have one value per triangle");
  for (const Triangle& triangle : mesh.triangles)
    check_invariant(std::ranges::max(triangle) < mesh.positions.size(), "vertex indices are in range");

  std::uint32_t next_triangle = 0;
  for (const Submesh& part : scene.parts) {
    check_invariant(part.first_triangle == next_triangle && part.triangle_count > 0,
                    "submeshes are contiguous and non-empty");
    check_invariant(part.object < scene.objects.size() && part.material < scene.materials.size(),
                    "object and material indices are in range");
    check_invariant(!(part.has_normals && mesh.normals.empty()) && !(part.has_tangents && mesh.tangents.empty()),
                    "declared normals and tangents exist");
    for (int set = 0; set < kMaxUvSets; ++set)
      check_invariant(!part.uv_sets[set] || mesh.uvs[set].size() == mesh.positions.size(),
                      "declared UV sets have one UV per vertex");
    next_triangle = part.end_triangle();
  }
  check_invariant(next_triangle == mesh.triangles.size() && next_triangle > 0, "submeshes cover every triangle");

  for (const Material& material : scene.materials) {
    const auto check_texture = [&](const TextureRef& ref) {
      check_invariant(ref.image < scene.images.size(), "image index is in range");
      check_invariant(!material.fault.empty() || (ref.uv_set >= 0 && ref.uv_set < kMaxUvSets),
                      "UV set index is in range");
    };
    for (const auto& ref :
         {material.base_color_texture, material.opacity_texture, material.emissive_texture, material.normal_texture}) {
      if (ref) check_texture(*ref);
    }
    for (const auto& ref : {material.metallic_texture, material.roughness_texture, material.occlusion_texture}) {
      if (ref) check_texture(ref->texture);
    }
  }
}

/// Loads and then exports the model at `path`, since export parses data that loading skips.
inline void exercise_model(const std::filesystem::path& path) {
  Scene scene = load_model(path);
  check_scene_invariants(scene);
  set_normals(scene);
  check_scene_invariants(scene);
  const TangentSource tangents = [&](int uv_set) { return make_tangents(scene, uv_set); };
  tangents(0);
  export_model(path, scene, tangents, {}, path.parent_path() / "export.glb");
}

}  // namespace texkiln::test
