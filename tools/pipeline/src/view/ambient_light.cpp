#include "view/ambient_light.h"

#include "base/aabb.h"

namespace texkiln {

void assign_ambient_light(Scene& scene, const std::vector<std::uint32_t>& parts,
                          const std::optional<ProbeSet>& probes) {
  if (!probes) {
    if (std::ranges::contains(scene.lights, true, &SceneLight::is_shown)) return;
    const float white = 1 / evaluate_sh_basis({})[0];
    for (Material& material : scene.materials) material.probe = {{{white, white, white}}};
    return;
  }
  std::vector<Aabb<Double3>> bounds(scene.objects.size());
  for (const Submesh& part : scene.parts) {
    for (const Triangle& triangle : std::span(scene.mesh.triangles).subspan(part.first_triangle, part.triangle_count)) {
      for (const std::uint32_t vertex : triangle) {
        if (is_finite(scene.mesh.positions[vertex]))
          bounds[part.object].add_point(to_double(scene.mesh.positions[vertex]));
      }
    }
  }
  for (const std::uint32_t index : parts) {
    Submesh& part = scene.parts[index];
    Material material = scene.materials[part.material];
    if (material.lightmap || material.has_vertex_light || material.unlit) continue;
    material.name = get_material_name(scene, part.material);
    material.probe = interpolate_probes(
        *probes, (bounds[part.object].min + bounds[part.object].max) * 0.5 + to_double(scene.origin));
    part.material = scene.materials.size();
    scene.materials.push_back(std::move(material));
  }
}

}  // namespace texkiln
