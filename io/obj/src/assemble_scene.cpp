#include "assemble_scene.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "index_vertices.h"
#include "obj/limits.h"
#include "texkiln/error.h"

namespace texkiln::obj {
namespace {

/// The current object, group, material and smoothing group. Objects and materials are created by their first face.
class ParserState {
 public:
  explicit ParserState(Scene& scene) : scene_(scene) {}

  void apply_change(const StateChange& change) {
    switch (change.kind) {
      case StateChange::Kind::kObject:
        object_name_ = change.name;
        group_name_.clear();
        object_.reset();
        break;
      case StateChange::Kind::kGroup:
        group_name_ = change.name;
        object_.reset();
        break;
      case StateChange::Kind::kMaterial:
        material_name_ = change.name == "(null)" ? "" : change.name;  // Blender's name for no material.
        material_.reset();
        break;
      case StateChange::Kind::kSmoothing: smoothing_group_ = change.smoothing_group; break;
      case StateChange::Kind::kAttributes:
        has_uvs_ = change.has_uvs;
        has_normals_ = change.has_normals;
        break;
    }
  }

  std::uint32_t get_smoothing_group() const { return smoothing_group_; }

  Submesh make_submesh(std::uint32_t first_triangle) {
    return {.first_triangle = first_triangle,
            .object = get_object_index(),
            .material = get_material_index(),
            .uv_sets = has_uvs_ ? 1U : 0U,
            .has_normals = has_normals_};
  }

 private:
  std::uint32_t get_object_index() {
    if (object_) return *object_;
    std::string name = object_name_;
    if (!group_name_.empty() && group_name_ != name) name.append(name.empty() ? "" : "/").append(group_name_);
    const auto [entry, is_new] = objects_.try_emplace(name, scene_.objects.size());
    if (is_new) scene_.objects.push_back({std::move(name)});
    check_count(scene_.name, scene_.objects.size(), kMaxObjects, "objects");
    return object_.emplace(entry->second);
  }

  /// Returns kNoIndex for the default material, whose index is assigned last.
  std::uint32_t get_material_index() {
    if (material_) return *material_;
    if (material_name_.empty()) return material_.emplace(kNoIndex);
    const auto [entry, is_new] = materials_.try_emplace(material_name_, scene_.materials.size());
    if (is_new) scene_.materials.push_back({material_name_});
    check_count(scene_.name, scene_.materials.size(), kMaxMaterials, "materials");
    return material_.emplace(entry->second);
  }

  Scene& scene_;
  std::string object_name_, group_name_, material_name_;
  std::optional<std::uint32_t> object_, material_;
  std::map<std::string, std::uint32_t> objects_, materials_;
  std::uint32_t smoothing_group_ = 0;
  bool has_uvs_ = false, has_normals_ = false;
};

bool can_merge_submeshes(const Submesh& a, const Submesh& b) {
  return a.object == b.object && a.material == b.material && a.uv_sets == b.uv_sets && a.has_normals == b.has_normals;
}

void add_default_material(Scene& scene) {
  const auto default_index = static_cast<std::uint32_t>(scene.materials.size());
  for (Submesh& submesh : scene.parts) {
    if (submesh.material != kNoIndex) continue;
    submesh.material = default_index;
    scene.materials.resize(default_index + 1, {.is_default = true});
  }
}

}  // namespace

void check_count(const std::string& file_name, std::size_t count, std::size_t limit, std::string_view item_name) {
  if (count > limit) throw InputError("{}: more than {} {}. Split the model.", file_name, limit, item_name);
}

void assemble_scene(const VertexData& vertices, FaceData faces, std::span<const FaceChunk> chunks, Scene& scene) {
  const std::size_t triangle_count = faces.corners.positions.size() / 3;
  const auto changes = chunks | std::views::transform(&FaceChunk::state_changes) | std::views::join;
  const bool has_smoothing = std::ranges::contains(changes, StateChange::Kind::kSmoothing, &StateChange::kind);
  std::vector<std::uint32_t>& smoothing_groups = scene.mesh.smoothing_groups;
  if (has_smoothing) reserve_huge_pages(smoothing_groups, triangle_count);

  ParserState state(scene);
  std::size_t next_triangle = 0;
  const auto add_triangles = [&](std::size_t end_triangle) {
    if (end_triangle == next_triangle) return;
    const Submesh submesh = state.make_submesh(next_triangle);
    if (scene.parts.empty() || !can_merge_submeshes(scene.parts.back(), submesh)) scene.parts.push_back(submesh);
    scene.parts.back().triangle_count += end_triangle - std::exchange(next_triangle, end_triangle);
    if (has_smoothing) smoothing_groups.resize(end_triangle, state.get_smoothing_group());
  };
  for (const StateChange& change : changes) {
    add_triangles(change.first_triangle);
    state.apply_change(change);
  }
  add_triangles(triangle_count);
  scene.mesh.faces = std::move(faces.faces);
  index_vertices(vertices, std::move(faces.corners), scene);
  add_default_material(scene);
}

}  // namespace texkiln::obj
