#include "scene/scene_editing.h"

#include <algorithm>
#include <cmath>

#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Within this many extents of the origin, float coordinates lose at most 4 bits of precision.
constexpr double kMaxDistanceInExtents = 8;

/// Concatenates optional per-vertex or per-triangle arrays. If only one is empty, it is padded with `fill`.
template <typename T>
void append_optional_array(std::vector<T>& target, std::size_t target_count, const std::vector<T>& source,
                           std::size_t source_count, T fill = {}) {
  if (target.empty() && source.empty()) return;
  target.resize(target_count, fill);
  target.append_range(source);
  target.resize(target_count + source_count, fill);
}

void append_mesh(Mesh& target, const Mesh& source) {
  const auto first_vertex = static_cast<std::uint32_t>(target.positions.size());
  const auto append_attribute = [&]<typename T>(std::vector<T>& to, const std::vector<T>& from, T fill) {
    append_optional_array(to, first_vertex, from, source.positions.size(), fill);
  };
  append_attribute(target.positions, source.positions, Vec3{});
  append_attribute(target.normals, source.normals, Vec3{});
  append_attribute(target.tangents, source.tangents, Vec4{});
  append_attribute(target.colors, source.colors, Vec4{1, 1, 1, 1});
  append_attribute(target.vertex_light, source.vertex_light, Vec3{});
  for (int set = 0; set < kMaxUvSets; ++set) append_attribute(target.uvs[set], source.uvs[set], Vec2{});
  for (const auto& [a, b, c] : source.triangles) {
    target.triangles.push_back({first_vertex + a, first_vertex + b, first_vertex + c});
  }
  // Polygons and smoothing groups serve only to generate normals.
  target.faces.clear();
  target.smoothing_groups.clear();
}

void offset_image_indices(Material& material, std::uint32_t offset) {
  for_each_texture(material, [offset](TextureRef& texture) { texture.image += offset; });
}

}  // namespace

void OriginChooser::add_position(Double3 position) {
  if (std::isfinite(position.x + position.y + position.z)) bounds_.add_point(position);
}

void OriginChooser::add_positions(const OriginChooser& other) {
  add_position(other.bounds_.min);
  add_position(other.bounds_.max);
}

Vec3 OriginChooser::choose_origin() const {
  const Double3 size = bounds_.get_size();
  const Double3 center = (bounds_.min + bounds_.max) * 0.5;
  const double extent = std::max({size.x, size.y, size.z});
  const double distance = std::max({std::abs(center.x), std::abs(center.y), std::abs(center.z)});
  if (!(extent > 0 && distance > kMaxDistanceInExtents * extent)) return {};
  // Subtracting a multiple of a power of two from a float coordinate is exact.
  const double step = std::ldexp(1.0, std::ilogb(extent));
  const auto round_to_step = [step](double value) { return std::round(value / step) * step + 0.0; };
  const Vec3 origin = to_float({round_to_step(center.x), round_to_step(center.y), round_to_step(center.z)});
  return is_finite(origin) ? origin : Vec3{};
}

void rebase_scene(Scene& scene, Vec3 origin) {
  if (scene.origin == origin) return;
  const Double3 offset = to_double(scene.origin) - to_double(origin);
  for (Vec3& position : scene.mesh.positions) position = to_float(to_double(position) + offset);
  scene.origin = origin;
}

void rebase_shared_scene(std::shared_ptr<const Scene>& scene, Vec3 origin) {
  if (!scene || scene->origin == origin) return;
  Scene copy = *scene;
  rebase_scene(copy, origin);
  scene = std::make_shared<const Scene>(std::move(copy));
}

void append_scene(Scene& target, Scene source) {
  if (target.mesh.triangles.size() + source.mesh.triangles.size() > kMaxTriangles ||
      target.mesh.positions.size() + source.mesh.positions.size() > kMaxVertices ||
      target.objects.size() + source.objects.size() > kMaxObjects) {
    throw InputError("{} and {} together exceed {} triangles, {} vertices or {} objects. Bake separately.", target.name,
                     source.name, kMaxTriangles, kMaxVertices, kMaxObjects);
  }
  rebase_scene(source, target.origin);
  const auto first_image = static_cast<std::uint32_t>(target.images.size());
  for (Submesh& submesh : source.parts) {
    submesh.first_triangle += target.mesh.triangles.size();
    submesh.object += target.objects.size();
    submesh.material += target.materials.size();
  }
  for (Material& material : source.materials) offset_image_indices(material, first_image);
  for (SceneImage& image : source.images) {
    for (std::uint32_t& index : image.sources) index += first_image;
  }
  append_mesh(target.mesh, source.mesh);
  target.parts.append_range(source.parts);
  target.objects.append_range(source.objects);
  target.materials.append_range(source.materials);
  target.images.append_range(source.images);
  target.cameras.append_range(source.cameras);
  target.lights.append_range(source.lights);
  target.warnings.append_range(source.warnings);
  target.files.append_range(source.files);
}

}  // namespace texkiln
