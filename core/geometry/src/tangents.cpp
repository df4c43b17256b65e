// The tangent space of Morten Mikkelsen, "Simulation of Wrinkled Surfaces Revisited" (master's thesis, 2008), known as
// MikkTSpace. Triangles share a tangent at a vertex if they have the same position, normal, UV and handedness there and
// are connected through edges that match likewise. It is the angle-weighted mean of their dP/du directions, each
// projected onto the tangent plane.
#include "geometry/tangents.h"

#include <cfloat>

#include "geometry/mesh_adjacency.h"

namespace texkiln {
namespace {

/// Converts between world and object space. Engines compute tangents in object space; nonuniform scale alters angles.
class ObjectSpace {
 public:
  explicit ObjectSpace(const Matrix& world_from_object) {
    const Double3 x = world_from_object.axis(0), y = world_from_object.axis(1), z = world_from_object.axis(2);
    const double scale = 1 / dot(x, cross(y, z));
    if (!std::isnormal(scale)) return;
    axes_ = {x, y, z};
    inverse_rows_ = {cross(y, z) * scale, cross(z, x) * scale, cross(x, y) * scale};
  }

  Double3 direction_to_object(Double3 v) const { return multiply_rows(inverse_rows_, v); }
  Double3 normal_to_object(Double3 normal) const { return normalize(multiply_rows(axes_, normal)); }
  Double3 direction_to_world(Double3 v) const { return axes_[0] * v.x + axes_[1] * v.y + axes_[2] * v.z; }

 private:
  using Rows = std::array<Double3, 3>;
  static Double3 multiply_rows(const Rows& rows, Double3 v) {
    return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
  }

  Rows axes_ = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Rows inverse_rows_ = axes_;
};

/// The weighted tangent of one corner, or the sum over a fan.
struct TangentContribution {
  Double3 tangent;
  int handedness = 0;          // 0: undefined; merges with a fan of either handedness.
  bool is_degenerate = false;  // Two corners of the triangle coincide; merges with no fan.
};

TangentContribution compute_contribution(const Mesh& mesh, const std::vector<Vec2>& uvs, std::uint32_t corner,
                                         const ObjectSpace& space, Double3 normal) {
  const Triangle v = {get_corner_vertex(mesh.triangles, corner), get_corner_vertex(mesh.triangles, corner, 1),
                      get_corner_vertex(mesh.triangles, corner, 2)};
  const Vec3 p0 = mesh.positions[v[0]], p1 = mesh.positions[v[1]], p2 = mesh.positions[v[2]];
  if (p0 == p1 || p1 == p2 || p2 == p0) return {.is_degenerate = true};
  const Double3 edge1 = space.direction_to_object(to_double(p1) - to_double(p0));
  const Double3 edge2 = space.direction_to_object(to_double(p2) - to_double(p0));
  // Up is the direction of decreasing v.
  const double right1 = double{uvs[v[1]].x} - uvs[v[0]].x, up1 = double{uvs[v[0]].y} - uvs[v[1]].y;
  const double right2 = double{uvs[v[2]].x} - uvs[v[0]].x, up2 = double{uvs[v[0]].y} - uvs[v[2]].y;
  const double uv_area = right1 * up2 - up1 * right2;
  const Double3 u_direction = edge1 * up2 - edge2 * up1;  // dP/du multiplied by uv_area.
  if (!(std::abs(uv_area) > FLT_MIN) || !std::isfinite(uv_area) || !std::isnormal(dot(u_direction, u_direction)))
    return {};
  const int handedness = uv_area > 0 ? 1 : -1;
  return {project_and_normalize(u_direction, normal) * (handedness * compute_projected_angle(edge1, edge2, normal)),
          handedness};
}

/// Returns an arbitrary unit tangent, for degenerate UVs.
Double3 make_fallback_tangent(Double3 normal) {
  return project_and_normalize(std::abs(normal.x) < 0.9 ? Double3{1, 0, 0} : Double3{0, 1, 0}, normal);
}

/// Merges compatible adjacent corners into fans, and sums each fan's contributions at its representative.
void accumulate_fans(VertexOneRing& ring, std::vector<TangentContribution>& contributions) {
  for (const auto& [a, b] : ring.get_adjacent_pairs()) {
    const int first = contributions[ring.find_fan(a)].handedness, second = contributions[ring.find_fan(b)].handedness;
    if (contributions[a].is_degenerate || contributions[b].is_degenerate || first * second < 0) continue;
    ring.merge_fans(a, b);
    contributions[ring.find_fan(a)].handedness = first != 0 ? first : second;
  }
  for (std::uint32_t i = 0; i < ring.size(); ++i) {
    TangentContribution& fan = contributions[ring.find_fan(i)];
    if (ring.find_fan(i) != i) fan.tangent = fan.tangent + contributions[i].tangent;
  }
}

}  // namespace

std::vector<Vec4> make_tangents(const Scene& scene, int uv_set) {
  const Mesh& mesh = scene.mesh;
  const std::vector<Vec2> zero_uvs(mesh.uvs.at(uv_set).empty() ? mesh.positions.size() : 0);
  const std::vector<Vec2>& uvs = zero_uvs.empty() ? mesh.uvs[uv_set] : zero_uvs;
  const std::vector<Triangle> welded = weld_vertices(mesh, [&](std::uint32_t vertex) {
    const Vec3 p = mesh.positions[vertex], n = mesh.normals[vertex];
    return to_comparable_bits(p.x, p.y, p.z, n.x, n.y, n.z, uvs[vertex].x, uvs[vertex].y);
  });
  const TriangleSubmeshes submeshes = map_triangles_to_submeshes(scene);

  std::vector<Vec4> tangents = make_large_vector<Vec4>(3 * mesh.triangles.size());
  for_each_one_ring(
      welded, mesh.positions.size(), submeshes,
      [&, contributions = std::vector<TangentContribution>()](VertexOneRing& ring) mutable {
        const ObjectSpace space(scene.objects[submeshes[ring.get_triangle(0)]->object].world_from_object);
        const Double3 world_normal = to_double(mesh.normals[get_corner_vertex(welded, ring.get_corner(0))]);
        const Double3 normal = space.normal_to_object(world_normal);
        contributions.resize(ring.size());
        for (std::uint32_t i = 0; i < ring.size(); ++i)
          contributions[i] = compute_contribution(mesh, uvs, ring.get_corner(i), space, normal);
        accumulate_fans(ring, contributions);

        // A fan with undefined handedness uses the first contribution whose handedness is defined.
        const auto fallback = std::ranges::find_if(contributions, &TangentContribution::handedness);
        for (std::uint32_t i = 0; i < ring.size(); ++i) {
          if (ring.find_fan(i) != i) {
            tangents[ring.get_corner(i)] = tangents[ring.get_corner(ring.find_fan(i))];
            continue;
          }
          const TangentContribution& fan =
              contributions[i].handedness != 0 || fallback == contributions.end() ? contributions[i] : *fallback;
          const Double3 direction = project_and_normalize(space.direction_to_world(fan.tangent), world_normal);
          const Vec3 t = to_float(direction != Double3{} ? direction : make_fallback_tangent(world_normal));
          tangents[ring.get_corner(i)] = {t.x, t.y, t.z, fan.handedness < 0 ? -1.0F : 1.0F};
        }
      });
  return tangents;
}

}  // namespace texkiln
