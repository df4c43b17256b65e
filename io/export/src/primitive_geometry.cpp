#include "primitive_geometry.h"

#include <algorithm>
#include <bit>

#include "base/inverse_transform.h"
#include "png_conversion.h"
#include "texkiln/compute.h"
#include "texkiln/error.h"

namespace texkiln::exporter {
namespace {

std::uint32_t get_corner_vertex(const Mesh& mesh, std::size_t corner) { return mesh.triangles[corner / 3][corner % 3]; }

/// Unlike ==, this is true for identical NaNs.
template <typename T>
bool is_bitwise_equal(const T& a, const T& b) {
  using Words = std::array<std::uint32_t, sizeof(T) / 4>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

template <typename Predicate>
bool has_matching_corner(const Submesh& part, const Predicate& predicate) {
  for (std::size_t corner = std::size_t{3} * part.first_triangle; corner < std::size_t{3} * part.end_triangle();
       ++corner) {
    if (predicate(corner)) return true;
  }
  return false;
}

Double3 to_double3(Vec4 v) { return {v.x, v.y, v.z}; }

/// Normalizes `local`, as glTF requires. For a singular matrix or a zero `world`, returns the best-aligned axis.
template <typename ToWorld>
Vec3 normalize_with_fallback(Double3 local, Double3 world, const ToWorld& to_world) {
  if (const Double3 unit = normalize(local); unit != Double3{}) return to_float(unit);
  Double3 best = {0, 0, 1};
  double best_cosine = 0;
  for (int k = 0; k < 3; ++k) {
    const double cosine = dot(normalize(to_world(Matrix{}.axis(k))), world);
    if (std::abs(cosine) <= best_cosine || !std::isfinite(cosine)) continue;
    best = Matrix{}.axis(k) * (cosine < 0 ? -1 : 1);
    best_cosine = std::abs(cosine);
  }
  return to_float(best);
}

Matrix transpose_matrix(const Matrix& matrix) {
  Matrix result;
  for (int i = 0; i < 9; ++i) result(i / 3, i % 3) = matrix(i % 3, i / 3);
  return result;
}

bool is_same_submesh(const Scene& a, const Scene& b, std::size_t index) {
  const Submesh &part = a.parts[index], &other = b.parts[index];
  return part.first_triangle == other.first_triangle && part.triangle_count == other.triangle_count &&
         part.object == other.object && !has_matching_corner(part, [&](std::size_t corner) {
           return !is_bitwise_equal(a.mesh.positions[get_corner_vertex(a.mesh, corner)],
                                    b.mesh.positions[get_corner_vertex(b.mesh, corner)]);
         });
}

}  // namespace

// Normals transform by the inverse transpose and tangents by the matrix, so each is inverted by the other's rule.
Vec3 to_local_normal(const Matrix& matrix, Double3 world) {
  return normalize_with_fallback(transform_direction(transpose_matrix(matrix), world), world,
                                 [&](Double3 axis) { return transform_normal(matrix, axis); });
}

Vec4 to_local_tangent(const Matrix& matrix, Vec4 world) {
  const Vec3 local =
      normalize_with_fallback(transform_normal(transpose_matrix(matrix), to_double3(world)), to_double3(world),
                              [&](Double3 axis) { return transform_direction(matrix, axis); });
  return {local.x, local.y, local.z, (world.w < 0) != is_mirroring(matrix) ? -1.0F : 1.0F};
}

Vec3 to_local_position(const Matrix& world_from_local, const Scene& scene, std::uint32_t vertex) {
  return to_float(
      inverse_transform_point(world_from_local, to_double(scene.mesh.positions[vertex]) + to_double(scene.origin)));
}

bool is_equivalent(const PrimitiveGeometry& a, const PrimitiveGeometry& b) {
  if (a.indices.size() != b.indices.size() || a.light != b.light || a.lit_colors != b.lit_colors) return false;
  const auto is_near = [](Double3 p, Double3 q) { return length(p - q) < 1e-4; };
  for (std::size_t corner = 0; corner < a.indices.size(); ++corner) {
    const std::uint32_t i = a.indices[corner], k = b.indices[corner];
    if (a.source_indices[i] != b.source_indices[k]) return false;
    if (!a.normals.empty() && !is_near(to_double(a.normals[i]), to_double(b.normals[k]))) return false;
    if (!a.tangents.empty() &&
        (!is_near(to_double3(a.tangents[i]), to_double3(b.tangents[k])) || a.tangents[i].w != b.tangents[k].w)) {
      return false;
    }
    for (int set = 0; set < kMaxUvSets; ++set) {
      if (a.uvs[set].empty()) continue;
      const Vec2 p = a.uvs[set][i], q = b.uvs[set][k];
      if (std::max(std::abs(p.x - q.x), std::abs(p.y - q.y)) > a.uv_error + b.uv_error) return false;
    }
  }
  return true;
}

GeometryBuilder::GeometryBuilder(const Scene& scene, const gltf::ImportedScene* trace, const Rig& rig, float exposure)
    : scene_(scene), trace_(trace), rig_(rig), exposure_(exposure), deduplicator_(scene.mesh.positions.size()) {
  if (trace == nullptr) return;
  bool is_same = scene.parts.size() == trace->scene.parts.size();
  for (std::size_t i = 0; is_same && i < scene.parts.size(); ++i) is_same = is_same_submesh(scene, trace->scene, i);
  if (!is_same) throw InputError("its triangles differ from the baked ones. If the file was modified, bake again.");
}

AttributeChanges GeometryBuilder::detect_changes(std::uint32_t index, std::span<const Vec4> tangents,
                                                 bool has_baked_colors) const {
  const Submesh& part = scene_.parts[index];
  const Mesh& mesh = scene_.mesh;
  AttributeChanges changes = {part.has_normals, !tangents.empty(), part.uv_sets};
  std::bitset<kMaxUvSets> source_sets;
  if (trace_ == nullptr) {
    changes.hides_colors = has_baked_colors;
  } else {
    const Submesh& original = trace_->scene.parts[index];
    const Mesh& loaded = trace_->scene.mesh;
    source_sets = original.uv_sets;
    changes.normals = part.has_normals && (!original.has_normals || has_matching_corner(part, [&](std::size_t corner) {
                        const Vec3 normal = mesh.normals[get_corner_vertex(mesh, corner)];
                        return normal == Vec3{} || normal != loaded.normals[get_corner_vertex(loaded, corner)];
                      }));
    changes.tangents =
        !tangents.empty() && (!original.has_tangents || has_matching_corner(part, [&](std::size_t corner) {
          return to_double3(tangents[corner]) == Double3{} ||
                 tangents[corner] != loaded.tangents[get_corner_vertex(loaded, corner)];
        }));
    changes.drops_tangents = tangents.empty() && original.has_tangents && !part.has_tangents;
    changes.hides_colors = has_baked_colors && trace_->instances[index].primitive->colors;
    for (int set = 0; set < kMaxUvSets; ++set) {
      if (!part.uv_sets[set] || !source_sets[set]) continue;
      changes.uvs[set] = has_matching_corner(part, [&](std::size_t corner) {
        return !is_bitwise_equal(mesh.uvs[set][get_corner_vertex(mesh, corner)],
                                 loaded.uvs[set][get_corner_vertex(loaded, corner)]);
      });
    }
  }
  // glTF requires consecutive TEXCOORD indices.
  for (int set = kMaxUvSets - 2; set >= 0; --set) {
    if (!source_sets[set] && (changes.uvs >> set).any()) changes.uvs.set(set);
  }
  return changes;
}

std::uint32_t GeometryBuilder::get_source_index(std::uint32_t part, std::size_t corner) const {
  if (trace_ == nullptr) return rig_.weights.empty() ? 0 : rig_.triangles[corner / 3][corner % 3];
  const gltf::PrimitiveInstance& placement = trace_->instances[part];
  return placement.primitive->source_vertices[get_corner_vertex(trace_->scene.mesh, corner) - placement.first_vertex];
}

Matrix GeometryBuilder::get_world_from_vertex(std::uint32_t part, std::uint32_t source_index) const {
  if (trace_ == nullptr) return rig_.nodes.empty() ? Matrix{} : rig_.compute_world_from_vertex(part, source_index);
  return gltf::compute_world_from_vertex(trace_->instances[part], source_index,
                                         scene_.objects[scene_.parts[part].object].world_from_object);
}

/// Returns the index buffer of `part`, and leaves its vertices in `deduplicator_`.
std::vector<std::uint32_t> GeometryBuilder::build_indices(std::uint32_t part, std::span<const Vec4> tangents) {
  const Mesh& mesh = scene_.mesh;
  const Submesh& submesh = scene_.parts[part];
  deduplicator_.clear_vertices();
  std::vector<std::uint32_t> indices;
  indices.reserve(std::size_t{3} * submesh.triangle_count);
  for (std::size_t triangle = submesh.first_triangle; triangle < submesh.end_triangle(); ++triangle) {
    const auto has_finite_position = [&](std::uint32_t vertex) { return is_finite(mesh.positions[vertex]); };
    if (!std::ranges::all_of(mesh.triangles[triangle], has_finite_position)) continue;
    // The loader reversed the winding of mirrored triangles, and so will an engine.
    const bool mirrored = is_mirroring(get_world_from_vertex(part, get_source_index(part, 3 * triangle)));
    for (const int k : {0, mirrored ? 2 : 1, mirrored ? 1 : 2}) {
      const std::size_t corner = 3 * triangle + k;
      indices.push_back(
          deduplicator_.find_or_add_vertex({get_corner_vertex(mesh, corner), get_source_index(part, corner),
                                            tangents.empty() ? Vec4{} : tangents[corner]}));
    }
  }
  return indices;
}

PrimitiveGeometry GeometryBuilder::build_geometry(std::uint32_t part, const AttributeChanges& changes,
                                                  std::span<const Vec4> tangents,
                                                  const std::optional<AtlasRect>& rect) {
  const Mesh& mesh = scene_.mesh;
  PrimitiveGeometry geometry = {build_indices(part, changes.tangents ? tangents : std::span<const Vec4>())};
  const auto vertices = deduplicator_.get_vertices();
  geometry.source_indices.resize(vertices.size());
  const RigBinding::Kind kind = rig_.nodes.empty() ? RigBinding::Kind::kStatic : rig_.bindings[part].kind;
  if (trace_ == nullptr) {
    geometry.scene_indices.resize(vertices.size());
    geometry.positions.resize(vertices.size());
  }
  if (kind == RigBinding::Kind::kSkinned) geometry.weights.resize(vertices.size());
  if (changes.normals) geometry.normals.resize(vertices.size());
  if (changes.tangents) geometry.tangents.resize(vertices.size());
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (changes.uvs[set]) geometry.uvs[set].resize(vertices.size());
  }
  if (changes.vertex_light == VertexLight::kAttribute) geometry.light.resize(vertices.size());
  if (changes.vertex_light == VertexLight::kInColors) geometry.lit_colors.resize(vertices.size());
  if (rect) geometry.uv_error = 0x1p-19F / std::min(rect->scale.x, rect->scale.y);
  parallel_for_ranges(vertices.size(), 1 << 13, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto& [vertex, source_index, tangent] = vertices[i];
      geometry.source_indices[i] = source_index;
      const Matrix matrix = get_world_from_vertex(part, source_index);
      if (trace_ == nullptr) {
        geometry.scene_indices[i] = vertex;
        geometry.positions[i] =
            kind == RigBinding::Kind::kStatic ? mesh.positions[vertex] : to_local_position(matrix, scene_, vertex);
      }
      if (kind == RigBinding::Kind::kSkinned) geometry.weights[i] = rig_.weights[source_index];
      if (changes.normals) geometry.normals[i] = to_local_normal(matrix, to_double(mesh.normals[vertex]));
      if (changes.tangents) geometry.tangents[i] = to_local_tangent(matrix, tangent);
      for (int set = 0; set < kMaxUvSets; ++set) {
        const bool has_uv = changes.uvs[set] && !mesh.uvs[set].empty() && is_finite(mesh.uvs[set][vertex]);
        if (has_uv) geometry.uvs[set][i] = mesh.uvs[set][vertex];
        if (!has_uv || !rect || rect->uv_set != set) continue;
        Vec2& uv = geometry.uvs[set][i];
        uv = {(uv.x - rect->offset.x) / rect->scale.x, (uv.y - rect->offset.y) / rect->scale.y};
      }
      if (changes.vertex_light == VertexLight::kNone) continue;
      const Vec3 light = is_finite(mesh.vertex_light[vertex]) ? mesh.vertex_light[vertex] : Vec3{};
      if (changes.vertex_light == VertexLight::kAttribute) {
        geometry.light[i] = light;
      } else {
        const Vec4 color = mesh.colors.empty() ? Vec4{1, 1, 1, 1} : mesh.colors[vertex];
        geometry.lit_colors[i] = {saturate_value(color.x * light.x * exposure_),
                                  saturate_value(color.y * light.y * exposure_),
                                  saturate_value(color.z * light.z * exposure_), saturate_value(color.w)};
      }
    }
  });
  return geometry;
}

}  // namespace texkiln::exporter
