#include "raytrace/ray_tracing_scene.h"

#include "atlas/selection.h"
#include "base/huge_pages.h"
#include "material/material_maps.h"
#include "raytrace/name_matching.h"
#include "runtime/check_inputs.h"
#include "texkiln/error.h"

namespace texkiln::rays {
namespace {

/// Returns a mid-grey ground plane, so large that it misses under 1e-4 of the cosine-weighted hemisphere.
Scene make_ground(const Bounds& box, Vec3 origin, const RayOptions& options) {
  const float size = compute_diagonal(box), half_extent = 100 * size;
  const bool y_up = options.up == UpAxis::kY;
  const Vec3 center = (box.min + box.max) * 0.5F;
  float height = y_up ? box.min.y : box.min.z;
  if (options.ground_height) height = static_cast<float>(*options.ground_height - (y_up ? origin.y : origin.z));
  // Lowered slightly, so that rays from faces resting on it start above it.
  height -= 0x1p-16F * size + 0x1p-20F * std::max(max_abs_component(box.min), max_abs_component(box.max));
  Scene ground = {.name = "the ground", .parts = {{.triangle_count = 2}}, .objects = {{"ground"}}};
  ground.materials = {{.base_color = {0.5F, 0.5F, 0.5F, 1}, .metallic = 0}};
  for (const Vec2 corner : {Vec2{-half_extent, -half_extent},
                            {half_extent, -half_extent},
                            {half_extent, half_extent},
                            {-half_extent, half_extent}}) {
    ground.mesh.positions.push_back(y_up ? Vec3{center.x + corner.x, height, center.z - corner.y}
                                         : Vec3{center.x + corner.x, center.y + corner.y, height});
  }
  ground.mesh.triangles = {{0, 1, 2}, {0, 2, 3}};
  return ground;
}

bool may_be_transparent(const Scene& scene, const Material& material) {
  return material.alpha_mode != AlphaMode::kOpaque &&
         (!material.fault.empty() || material.base_color_texture || material.opacity_texture ||
          !scene.mesh.colors.empty() || material.base_color.w < 1 || material.alpha_cutoff > 1);
}

}  // namespace

RayTracingScene::RayTracingScene(const PrepareContext& context)
    : options(context.options.rays), compute(context.compute) {
  const Scene& shaded = context.scene_cache.scene;
  const Bounds box = compute_bounds(shaded.mesh);
  diagonal_ = compute_diagonal(box);
  // One file may contain both the low-poly and the high-poly model.
  const bool omits_low = context.options.high.match_names && &shaded == context.options.high.scene.get();
  add_model(shaded, [&](const Submesh& submesh) {
    return !omits_low || !has_low_suffix(get_object_name(shaded, submesh.object));
  });
  if (omits_low && context.options.high.matches_occlusion) object_groups = group_objects_by_name(shaded);
  for (const std::shared_ptr<const Scene>& occluder : options.occluders) add_model(*occluder, nullptr);
  if (options.ground) add_model(ground_ = make_ground(box, shaded.origin, options), nullptr);
  load_faces();
  disable_shadows(options.no_shadow);
  disable_backdrop_shadows();
  prepare_material_map(make_base_color_map(), [](const Geometry& geometry) { return geometry.needs_alpha_test; });
  build_opacity_maps();
  bvh_ = build_bvh(face_count_, [this](std::uint32_t id) {
    const bool has_normal = get_facet(id).normal != Vec3{};
    return BvhTriangle{get_corners(id), get_facet(id).normal, id, has_normal && !get_geometry(id).is_opaque()};
  });
}

void RayTracingScene::add_model(const Scene& scene, const std::function<bool(const Submesh&)>& is_included) {
  const auto first_face = static_cast<std::uint32_t>(face_count_);
  if (scene.mesh.triangles.size() > kMaxTriangles - first_face) {
    throw InputError("{}: the ray-traced scene exceeds the maximum of {} triangles. Use fewer occluders.", scene.name,
                     kMaxTriangles);
  }
  const auto model = static_cast<std::uint32_t>(models_.size());
  models_.emplace_back(scene, compute.simd);
  face_count_ += scene.mesh.triangles.size();
  for (const Submesh& submesh : scene.parts) {
    if (is_included && !is_included(submesh)) continue;
    const Material& material = scene.materials[submesh.material];
    geometries_.push_back({&scene, &submesh, &material, model, first_face, may_be_transparent(scene, material)});
    has_stochastic_alpha_ |= geometries_.back().needs_alpha_test && material.alpha_mode == AlphaMode::kBlend;
  }
}

void RayTracingScene::load_faces() {
  face_memory_.reserve_bytes(face_count_ * sizeof(FaceData));
  faces_ = reinterpret_cast<FaceData*>(face_memory_.data());
  geometry_indices_ = std::make_unique_for_overwrite<std::uint32_t[]>(face_count_);
  // A face that belongs to no geometry stays degenerate.
  parallel_for_ranges(face_count_, kHugePageSize / sizeof(FaceData), [&](std::size_t begin, std::size_t end) {
    std::uninitialized_value_construct(faces_ + begin, faces_ + end);
    std::fill(&geometry_indices_[begin], geometry_indices_.get() + end, 0);
  });
  parallel_for_each(geometries_.size(), [&](std::size_t index) {
    const Geometry& geometry = geometries_[index];
    const Mesh& mesh = geometry.scene->mesh;
    const std::size_t first = geometry.submesh->first_triangle;
    parallel_for_ranges(geometry.submesh->triangle_count, 8192, [&](std::size_t begin, std::size_t end) {
      for (std::size_t k = first + begin; k < first + end; ++k) {
        faces_[geometry.first_face + k] = {gather_corners(mesh.positions, mesh.triangles[k]),
                                           Facet(mesh, k, diagonal_)};
        geometry_indices_[geometry.first_face + k] = index;
      }
    });
  });
}

void RayTracingScene::build_opacity_maps() {
  for (const Geometry& geometry : geometries_) {
    if (!geometry.needs_alpha_test) continue;
    opacities_.resize(face_count_);
    opacity_maps_.map_submesh(models_[geometry.model], *geometry.submesh,
                              std::span(opacities_).subspan(geometry.first_face));
  }
}

void RayTracingScene::disable_shadows(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    bool has_match = false;
    for (Geometry& geometry : geometries_) {
      if (!matches_name(get_object_name(*geometry.scene, geometry.submesh->object), pattern)) continue;
      geometry.casts_shadow = false;
      has_match = true;
    }
    // Throws the error that lists the names.
    if (!has_match) find_matching_names(models_.front().scene, EntityKind::kObject, pattern, "--no-shadow");
  }
}

// A backdrop is unlit, and either larger than all lit geometry or clear of it. An unlit prop or scan is neither.
void RayTracingScene::disable_backdrop_shadows() {
  if (std::ranges::none_of(geometries_, [](const Geometry& geometry) { return geometry.material->unlit; })) return;
  std::vector<Aabb<Vec3>> boxes;
  Aabb<Vec3> lit_box;
  for (const Geometry& geometry : geometries_) {
    Aabb<Vec3>& box = boxes.emplace_back();
    for (const std::uint32_t face : geometry.get_faces()) {
      if (get_facet(face).normal != Vec3{}) box.add_box(compute_padded_bounds(get_corners(face)));
    }
    if (!geometry.material->unlit && geometry.scene != &ground_) lit_box.add_box(box);
  }
  if (lit_box.is_empty()) return;
  const float lit_size = length(lit_box.get_size());
  const Vec3 clearance = Aabb<Vec3>::make_uniform(lit_size / 2);
  for (std::size_t k = 0; k < boxes.size(); ++k) {
    const bool is_clear = !boxes[k].intersects_box({lit_box.min - clearance, lit_box.max + clearance});
    if (geometries_[k].material->unlit && (is_clear || length(boxes[k].get_size()) > lit_size))
      geometries_[k].casts_shadow = false;
  }
}

void RayTracingScene::set_fixture_faces(std::span<const std::uint32_t> faces) {
  if (faces.empty()) return;
  is_fixture_.resize(face_count_);
  for (const std::uint32_t face : faces) is_fixture_[face] = true;
  bvh_.enable_filter([this](std::uint32_t face) { return is_fixture(face); });
}

void RayTracingScene::prepare_material_map(const Map& map, const std::function<bool(const Geometry&)>& predicate,
                                           Residency residency) {
  std::vector<std::vector<std::uint32_t>> parts(models_.size());
  for (const Geometry& geometry : geometries_) {
    if (predicate(geometry)) parts[geometry.model].push_back(geometry.submesh - geometry.scene->parts.data());
  }
  for (std::size_t model = 0; model < models_.size(); ++model) {
    models_[model].keeps_textures = true;
    check_map(models_[model].scene, {&map}, parts[model]);
    models_[model].prepare_resources(std::array{&map}, parts[model], 0, residency);
  }
}

Vec4 RayTracingScene::interpolate_color(std::uint32_t face, Vec2 barycentrics) const {
  const Geometry& geometry = get_geometry(face);
  const Mesh& mesh = geometry.scene->mesh;
  const Triangle& triangle = mesh.triangles[face - geometry.first_face];
  const auto interpolate = [&](float Vec4::* channel) {
    const float first = mesh.colors[triangle[0]].*channel;
    return first + (mesh.colors[triangle[1]].*channel - first) * barycentrics.x +
           (mesh.colors[triangle[2]].*channel - first) * barycentrics.y;
  };
  return {interpolate(&Vec4::x), interpolate(&Vec4::y), interpolate(&Vec4::z), interpolate(&Vec4::w)};
}

Corners RayTracingScene::get_normals(std::uint32_t face) const {
  const Vec3 face_normal = get_facet(face).normal;
  const Geometry& geometry = get_geometry(face);
  if (!geometry.submesh->has_normals) return {face_normal, face_normal, face_normal};
  return gather_corners(geometry.scene->mesh.normals, geometry.scene->mesh.triangles[face - geometry.first_face]);
}

}  // namespace texkiln::rays
