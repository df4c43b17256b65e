#include "gltf/mesh_builder.h"

#include <algorithm>
#include <functional>

#include "scene/scene_editing.h"
#include "texkiln/compute.h"

namespace texkiln::gltf {
namespace {

constexpr std::size_t kItemsPerTask = 1 << 13;

Vec3 get_xyz(Vec4 v) { return {v.x, v.y, v.z}; }

float transform_uv_component(const std::array<float, 3>& row, Vec4 uv) {
  return static_cast<float>(double{row[0]} * uv.x + double{row[1]} * uv.y + row[2]);
}

bool is_skinned(const PrimitiveInstance& instance) {
  return !instance.joints.empty() && !instance.primitive->influences.empty();
}

// Linear blend skinning, which replaces the node transform. Renormalizes weights: quantized ones rarely sum to 1.
Matrix compute_skin_matrix(const PrimitiveInstance& instance, std::uint32_t source_vertex,
                           const Matrix& world_from_object) {
  Matrix sum = {{}};
  double weight_sum = 0;
  for (const SkinInfluences& influences : instance.primitive->influences) {
    const std::array<float, 4> weights = influences.weights.read_floats(source_vertex);
    for (int k = 0; k < 4; ++k) {
      if (weights[k] == 0) continue;
      const Matrix& joint = instance.joints[influences.joints.read_index(source_vertex, k)];
      for (int i = 0; i < 16; ++i) sum.values[i] += weights[k] * joint.values[i];
      weight_sum += weights[k];
    }
  }
  if (weight_sum == 0) return world_from_object;
  for (double& value : sum.values) value /= weight_sum;
  return sum;
}

// Writes positions, normals and tangents of the primitive-local vertex range [begin, end), transformed by `matrix`.
void transform_vertices(const PrimitiveInstance& instance, std::size_t begin, std::size_t end, const Matrix& matrix,
                        Scene& scene) {
  Mesh& mesh = scene.mesh;
  const Primitive& primitive = *instance.primitive;
  // Multiplying by the identity would lose the sign of zero, and propagate an infinity to other coordinates.
  const bool is_identity = matrix == Matrix{} && scene.origin == Vec3{};
  const bool is_mirrored = is_mirroring(matrix);
  Matrix normal_matrix;
  for (int column = 0; column < 3; ++column) {
    const Double3 axis = transform_normal(matrix, Matrix{}.axis(column));
    std::ranges::copy(std::array{axis.x, axis.y, axis.z}, &normal_matrix(0, column));
  }

  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t vertex = instance.first_vertex + i;
    const auto read_attribute = [&](const Attribute& attribute) {
      return attribute.read_morphed(primitive.source_vertices[i], instance.morph_weights);
    };
    const Vec3 position = get_xyz(read_attribute(*primitive.positions));
    mesh.positions[vertex] =
        is_identity ? position : to_float(transform_point(matrix, to_double(position)) - to_double(scene.origin));
    if (primitive.normals) {
      mesh.normals[vertex] = to_float(
          normalize(transform_direction(normal_matrix, to_double(get_xyz(read_attribute(*primitive.normals))))));
    }
    if (primitive.tangents) {
      const Vec4 tangent = read_attribute(*primitive.tangents);
      const Vec3 direction = to_float(normalize(transform_direction(matrix, to_double(get_xyz(tangent)))));
      mesh.tangents[vertex] = {direction.x, direction.y, direction.z, (tangent.w < 0) != is_mirrored ? -1.0F : 1.0F};
    }
  }
}

void write_vertices(const PrimitiveInstance& instance, std::size_t begin, std::size_t end, const Object& object,
                    Scene& scene) {
  const Matrix& world_from_object = object.world_from_object;
  Mesh& mesh = scene.mesh;
  const Primitive& primitive = *instance.primitive;
  if (is_skinned(instance)) {
    for (std::size_t i = begin; i < end; ++i) {
      transform_vertices(instance, i, i + 1,
                         compute_skin_matrix(instance, primitive.source_vertices[i], world_from_object), scene);
    }
  } else {
    transform_vertices(instance, begin, end, world_from_object, scene);
  }

  for (std::size_t i = begin; primitive.colors && i < end; ++i) {
    mesh.colors[instance.first_vertex + i] =
        primitive.colors->read_morphed(primitive.source_vertices[i], instance.morph_weights);
  }
  for (std::size_t i = begin; primitive.vertex_light && i < end; ++i)
    mesh.vertex_light[instance.first_vertex + i] =
        get_xyz(primitive.vertex_light->read_morphed(primitive.source_vertices[i], {}));
  for (int set = 0; set < kMaxUvSets; ++set) {
    UvTransform transform = instance.binding->atlas_from_stored[set].transform;
    if (const std::optional<AtlasRect>& rect = object.atlas_rect; rect && rect->uv_set == set) {
      for (float& term : transform.u) term *= rect->scale.x;
      for (float& term : transform.v) term *= rect->scale.y;
      transform.u[2] += rect->offset.x;
      transform.v[2] += rect->offset.y;
    }
    const bool is_identity = transform == UvTransform{};
    for (std::size_t i = begin; primitive.uvs[set] && i < end; ++i) {
      const Vec4 uv = primitive.uvs[set]->read_morphed(primitive.source_vertices[i], instance.morph_weights);
      mesh.uvs[set][instance.first_vertex + i] =
          is_identity ? Vec2{uv.x, uv.y}
                      : Vec2{transform_uv_component(transform.u, uv), transform_uv_component(transform.v, uv)};
    }
  }
}

void write_triangles(const PrimitiveInstance& instance, std::size_t begin, std::size_t end,
                     const Matrix& world_from_object, Triangle* triangles) {
  const Primitive& primitive = *instance.primitive;
  const std::uint32_t base_vertex = instance.first_vertex;
  bool is_mirrored = is_mirroring(world_from_object);
  for (std::size_t i = begin; i < end; ++i) {
    const auto [a, b, c] = primitive.triangles[i];
    if (is_skinned(instance))
      is_mirrored = is_mirroring(compute_skin_matrix(instance, primitive.source_vertices[a], world_from_object));
    triangles[i] = {base_vertex + a, base_vertex + (is_mirrored ? c : b), base_vertex + (is_mirrored ? b : c)};
  }
}

// Allocates the arrays in parallel, because page faults dominate the cost.
void allocate_mesh(std::span<const PrimitiveInstance> instances, std::size_t vertex_count, std::size_t triangle_count,
                   Mesh& mesh) {
  std::vector<std::function<void()>> jobs = {[&] { mesh.triangles.resize(triangle_count); }};
  const auto add_job = [&](auto& array, auto value, const auto& get_attribute) {
    const auto has_attribute = [&](const PrimitiveInstance& instance) {
      return get_attribute(*instance.primitive).has_value();
    };
    if (std::ranges::any_of(instances, has_attribute))
      jobs.emplace_back([&array, vertex_count, value] { array.assign(vertex_count, value); });
  };
  add_job(mesh.positions, Vec3{}, std::mem_fn(&Primitive::positions));
  add_job(mesh.normals, Vec3{}, std::mem_fn(&Primitive::normals));
  add_job(mesh.tangents, Vec4{}, std::mem_fn(&Primitive::tangents));
  add_job(mesh.colors, Vec4{1, 1, 1, 1}, std::mem_fn(&Primitive::colors));
  add_job(mesh.vertex_light, Vec3{}, std::mem_fn(&Primitive::vertex_light));
  for (int set = 0; set < kMaxUvSets; ++set) {
    add_job(mesh.uvs[set], Vec2{}, [set](const Primitive& primitive) -> const auto& { return primitive.uvs[set]; });
  }
  parallel_for_each(jobs.size(), [&](std::size_t i) { jobs[i](); });
}

// Calls `body(item, begin, end)` on subranges of contiguous `items`, so that tasks are balanced regardless of item
// sizes. `begin` and `end` are relative to the item's start.
template <typename Item, typename Body>
void for_each_subrange(std::span<const Item> items, std::uint32_t Item::* start, std::size_t total_count,
                       const Body& body) {
  parallel_for_ranges(total_count, kItemsPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = std::ranges::upper_bound(items, begin, {}, start) - items.begin() - 1; begin < end; ++i) {
      const std::size_t range_end =
          std::min<std::size_t>(end, i + 1 < items.size() ? items[i + 1].*start : total_count);
      body(i, begin - items[i].*start, range_end - items[i].*start);
      begin = range_end;
    }
  });
}

}  // namespace

Matrix compute_world_from_vertex(const PrimitiveInstance& instance, std::uint32_t source_vertex,
                                 const Matrix& world_from_object) {
  return is_skinned(instance) ? compute_skin_matrix(instance, source_vertex, world_from_object) : world_from_object;
}

void build_mesh(std::span<const PrimitiveInstance> instances, Scene& scene) {
  const std::size_t vertex_count = instances.back().first_vertex + instances.back().primitive->source_vertices.size();
  const std::size_t triangle_count = scene.parts.back().end_triangle();
  Mesh& mesh = scene.mesh;
  allocate_mesh(instances, vertex_count, triangle_count, mesh);

  const auto get_matrix = [&](std::size_t submesh) -> const Matrix& {
    return scene.objects[scene.parts[submesh].object].world_from_object;
  };
  const auto write_all_vertices = [&] {
    for_each_subrange(instances, &PrimitiveInstance::first_vertex, vertex_count,
                      [&](std::size_t submesh, std::size_t begin, std::size_t end) {
                        write_vertices(instances[submesh], begin, end, scene.objects[scene.parts[submesh].object],
                                       scene);
                      });
  };
  write_all_vertices();
  // The rounded positions are precise enough to select an origin. A tiny model may have rounded to a single point.
  const Bounds box = compute_bounds(mesh);
  OriginChooser chooser;
  chooser.add_position(to_double(box.min));
  chooser.add_position(to_double(box.max) * (1 + 0x1p-24));
  scene.origin = chooser.choose_origin();
  if (scene.origin != Vec3{}) {
    write_all_vertices();
    if (const Bounds rebased = compute_bounds(mesh);
        rebased.min == rebased.max) {  // The mesh really is a single point.
      scene.origin = {};
      write_all_vertices();
    }
  }
  for_each_subrange<Submesh>(scene.parts, &Submesh::first_triangle, triangle_count,
                             [&](std::size_t submesh, std::size_t begin, std::size_t end) {
                               write_triangles(instances[submesh], begin, end, get_matrix(submesh),
                                               &mesh.triangles[scene.parts[submesh].first_triangle]);
                             });
}

}  // namespace texkiln::gltf
