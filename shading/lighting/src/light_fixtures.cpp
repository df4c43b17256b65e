// Artists put a punctual light inside the mesh of its bulb, because engines let that mesh cast no shadow.
#include <set>

#include "lights.h"
#include "raytrace/ray_sampler.h"

namespace texkiln::rays {
namespace {

constexpr int kProbeCount = 128;
constexpr int kMaxEscapes = kProbeCount / 16;  // Such as through the neck of a bulb.
constexpr int kMaxShells = 4;
/// In glTF's metres. Anything larger may be a room.
constexpr float kMaxRadius = 0.5F;

/// The faces of one geometry that are within `radius` of a lamp.
struct Enclosure {
  const RayTracingScene::Geometry* geometry;
  Vec3 center;
  float radius;
};

/// Adds the nested shells around `lamp` to `enclosures`.
void find_enclosures(LightTracer& tracer, const PunctualLight& lamp, std::vector<Enclosure>& enclosures) {
  const RayTracingScene& scene = tracer.scene;
  const float max_radius = std::min(kMaxRadius, scene.get_diagonal() / 8);
  const FibonacciLattice lattice(kProbeCount, 1U << 31, 0);
  std::array<float, kProbeCount> starts{};
  RayBuffer rays;
  for (int shell = 0; shell < kMaxShells; ++shell) {
    rays.clear_rays();
    for (int k = 0; k < kProbeCount; ++k) {
      const Vec3 direction = lamp.sample_emission(lattice[k]);
      rays.add_ray(lamp.get_position() + direction * starts[k], direction, max_radius - starts[k]);
    }
    tracer.trace_buffer(rays, RayKind::kScattered);
    std::array<std::set<const RayTracingScene::Geometry*>, 2> by_facing;  // Hit from the front, and from the back.
    float radius = 0;
    int escape_count = 0;
    for (int k = 0; k < kProbeCount; ++k) {
      if (!rays.has_hit(k)) {
        ++escape_count;
        continue;
      }
      const SurfaceHit hit = rays.get_hit(k);
      const Facet& facet = scene.get_facet(hit.face);
      by_facing[dot(facet.normal, rays.get_direction(k)) > 0 ? 1 : 0].insert(&scene.get_geometry(hit.face));
      starts[k] += hit.distance * (1 + 0x1p-10F) + 16 * facet.normal_offset;
      radius = std::max(radius, starts[k]);
    }
    if (escape_count > kMaxEscapes) return;
    // A dome's rim may rest on a ceiling, which faces the lamp and must still block it.
    for (const RayTracingScene::Geometry* geometry : by_facing[by_facing[1].empty() ? 0 : 1])
      enclosures.push_back({geometry, lamp.get_position(), 1.5F * radius});
  }
}

}  // namespace

std::vector<std::uint32_t> find_fixture_faces(const RayTracingScene& scene, std::span<const PunctualLight> lamps) {
  std::vector<std::vector<std::uint32_t>> faces(lamps.size());
  parallel_for_traced(scene, lamps.size(), 4, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
    for (std::size_t lamp = begin; lamp < end; ++lamp) {
      std::vector<Enclosure> enclosures;
      find_enclosures(tracer, lamps[lamp], enclosures);
      for (const Enclosure& enclosure : enclosures) {
        const auto is_inside = [&](Vec3 corner) { return length(corner - enclosure.center) <= enclosure.radius; };
        for (const std::uint32_t face : enclosure.geometry->get_faces()) {
          if (std::ranges::all_of(scene.get_corners(face), is_inside)) faces[lamp].push_back(face);
        }
      }
    }
  });
  return faces | std::views::join | std::ranges::to<std::vector>();
}

}  // namespace texkiln::rays
