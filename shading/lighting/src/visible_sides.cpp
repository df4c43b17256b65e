// Most exporters mark every material double-sided, so the front stays the default. Light from the sky is no evidence
// against it: the outside of every room is brighter than its inside. Lamps are, since artists put them where they look.
#include "visible_sides.h"

#include "geometry/mesh_adjacency.h"
#include "lights.h"
#include "raytrace/ray_sampler.h"

namespace texkiln::rays {
namespace {

constexpr int kPhotonCount = 1 << 15;
constexpr float kBentNormalCosine = 0.9F;

/// Double-sided faces that are connected without a hard edge.
struct Sheet {
  std::vector<std::uint32_t> faces;
  double area = 0, normal_cosine = 0;  // The mean cosine between its vertex normals and its faces.
  std::array<int, 2> photon_counts{};  // On the front and the back.
  VisibleSide side = VisibleSide::kFront;
};

constexpr std::uint32_t kNoSheet = UINT32_MAX;

/// Writes each face's index in the result to `sheet_indices`.
std::vector<Sheet> find_sheets(const RayTracingScene& scene, std::vector<std::uint32_t>& sheet_indices) {
  const Mesh& mesh = scene.get_models().front().scene.mesh;
  const std::vector<Triangle> welded = weld_vertices(mesh, [&](std::uint32_t vertex) {
    const Vec3 p = mesh.positions[vertex], n = mesh.normals.empty() ? Vec3{} : mesh.normals[vertex];
    return to_comparable_bits(p.x, p.y, p.z, n.x, n.y, n.z);
  });
  std::vector<Sheet> sheets;
  sheet_indices.assign(welded.size(), kNoSheet);
  std::vector<std::uint32_t> faces, sheet_by_root(mesh.positions.size(), kNoSheet);
  DisjointSets vertices(mesh.positions.size());
  for (std::uint32_t face = 0; face < welded.size(); ++face) {
    if (scene.get_facet(face).normal == Vec3{} || !scene.get_geometry(face).material->double_sided) continue;
    faces.push_back(face);
    vertices.merge_sets(welded[face][0], welded[face][1]);
    vertices.merge_sets(welded[face][0], welded[face][2]);
  }
  for (const std::uint32_t face : faces) {
    std::uint32_t& index = sheet_by_root[vertices.find_root(welded[face][0])];
    if (index == kNoSheet) {
      index = sheets.size();
      sheets.emplace_back();
    }
    Sheet& sheet = sheets[sheet_indices[face] = index];
    const Corners normals = scene.get_normals(face);
    const double area = length(compute_area_normal(scene.get_corners(face)));
    sheet.faces.push_back(face);
    sheet.area += area;
    sheet.normal_cosine += area * dot(normals[0] + normals[1] + normals[2], scene.get_facet(face).normal) / 3;
  }
  for (Sheet& sheet : sheets) sheet.normal_cosine /= sheet.area;
  return sheets;
}

/// Chooses the sides that the light of lamps and emissive surfaces reaches.
void classify_by_photons(const LightSet& lights, std::span<const std::uint32_t> sheet_indices,
                         std::vector<Sheet>& sheets) {
  constexpr int kMinPhotons = 4;
  const auto emit = [&](int index, Vec4 u) { return lights.emit_photon(u, (index + 0.5F) / kPhotonCount); };
  for (const ParticleHit& hit : trace_particles(lights.scene, kPhotonCount, 3, RayKind::kPhoton, emit)) {
    const std::uint32_t face = hit.side_index / 2;
    if (face < sheet_indices.size() && sheet_indices[face] != kNoSheet)
      ++sheets[sheet_indices[face]].photon_counts[hit.side_index % 2];
  }
  // The mean density of the lit sheets. A lampshade's inside is far above it, but its outside is not far below.
  double lit_area = 0, photon_count = 0;
  for (const Sheet& sheet : sheets) {
    if (std::ranges::max(sheet.photon_counts) == 0) continue;
    lit_area += sheet.area;
    photon_count += std::ranges::max(sheet.photon_counts);
  }
  for (Sheet& sheet : sheets) {
    const auto [front, back] = sheet.photon_counts;
    if (back < kMinPhotons) continue;
    if (front < 0.05 * std::min<double>(back, photon_count * sheet.area / lit_area)) {
      sheet.side = VisibleSide::kBack;
    } else if (std::min(front, back) >= 4 * kMinPhotons && 2 * std::min(front, back) > std::max(front, back)) {
      sheet.side = VisibleSide::kBoth;
    }
  }
}

/// Returns how many of 16 rays from one side of `sheet` escape. `get_direction(normal, u)` returns their directions.
template <typename GetDirection>
int count_escapes(LightTracer& tracer, RayBuffer& rays, const Sheet& sheet, float side,
                  const GetDirection& get_direction) {
  const FibonacciLattice lattice(kPacketWidth, 1U << 31, 0);
  rays.clear_rays();
  for (int k = 0; k < kPacketWidth; ++k) {
    const std::uint32_t face = sheet.faces[k * sheet.faces.size() / kPacketWidth];
    const ShadingPoint point =
        make_flat_point(tracer.scene, face, sample_triangle(lattice[k * 7 % kPacketWidth]), side);
    const Vec3 direction = get_direction(point.normal, lattice[k]);
    if (dot(direction, point.normal) > 0) rays.add_ray(point.position, direction, kInfinity);
  }
  tracer.trace_buffer(rays, RayKind::kShadow);
  return rays.get_count() == 0 ? 0 : static_cast<int>(rays.get_count()) - std::popcount(rays.get_hit_lanes(0));
}

/// Classifies cards and curtains: sheets that stand free, and are cut out or have the sun behind them.
VisibleSide classify_free_sheet(LightTracer& tracer, RayBuffer& rays, const LightSet& lights, const Sheet& sheet) {
  const std::uint32_t face = sheet.faces[0];
  const bool is_cutout = tracer.scene.get_geometry(face).needs_alpha_test;
  const Corners normals = tracer.scene.get_normals(face);
  // Smoothing cannot tilt all normals of a face alike.
  if (sheet.normal_cosine < kBentNormalCosine && (is_cutout || (normals[0] == normals[1] && normals[0] == normals[2])))
    return VisibleSide::kThrough;
  const Vec3 normal = tracer.scene.get_facet(face).normal;
  const bool is_ground = (tracer.scene.options.up == UpAxis::kY ? normal.y : normal.z) > kBentNormalCosine;
  const auto is_behind = [&](const PunctualLight& sun) {
    const auto get_direction = [&](Vec3 /*normal*/, Vec2 /*u*/) { return sun.sample_incident({}).direction; };
    return count_escapes(tracer, rays, sheet, -1, get_direction) >= kPacketWidth * 3 / 4;
  };
  const auto is_open = [&](float side) {
    const auto get_direction = [](Vec3 up, Vec2 u) { return local_to_world(up, map_to_hemisphere(u)); };
    return count_escapes(tracer, rays, sheet, side, get_direction) >= kPacketWidth * 3 / 8;
  };
  const bool is_card =
      !is_ground && (is_cutout || std::ranges::any_of(lights.suns, is_behind)) && is_open(-1) && is_open(1);
  return is_card ? VisibleSide::kBoth : VisibleSide::kFront;
}

}  // namespace

VisibleSides::VisibleSides(const LightSet& lights) {
  const RayTracingScene& scene = lights.scene;
  if (std::ranges::none_of(scene.get_models().front().scene.materials, &Material::double_sided)) return;
  std::vector<std::uint32_t> sheet_indices;
  std::vector<Sheet> sheets = find_sheets(scene, sheet_indices);
  if (lights.has_local_lights()) classify_by_photons(lights, sheet_indices, sheets);
  sides_.resize(sheet_indices.size());
  parallel_for_traced(scene, sheets.size(), 64, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
    RayBuffer rays;
    for (const Sheet& sheet : std::span(sheets).subspan(begin, end - begin)) {
      const VisibleSide free_side = classify_free_sheet(tracer, rays, lights, sheet);
      for (const std::uint32_t face : sheet.faces)
        sides_[face] = free_side != VisibleSide::kFront ? free_side : sheet.side;
    }
  });
}

}  // namespace texkiln::rays
