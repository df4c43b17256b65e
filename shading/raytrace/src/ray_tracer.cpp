#include "raytrace/ray_tracer.h"

#include "raytrace/ray_sampler.h"

namespace texkiln::rays {

RayTracer::RayTracer(const RayTracingScene& traced_scene) : scene(traced_scene) {
  for (const SceneCache& model : scene.get_models()) shaders_.emplace_back(model);
  alpha_filter_.accept_hit = [this](const RayPacket& packet, int lane, std::uint32_t face, Vec2 barycentrics, float) {
    return scene.get_geometry(face).casts_shadow &&
           passes_alpha_test(face, barycentrics,
                             packet.alpha_samples != nullptr ? &(*packet.alpha_samples)[lane] : nullptr);
  };
  // A floating detail is seen from below only from the back.
  group_filter_ = {[this](const RayPacket& packet, int lane, std::uint32_t face, Vec2 barycentrics, float distance) {
                     const RayTracingScene::Geometry& geometry = scene.get_geometry(face);
                     const bool is_occluder =
                         geometry.model != 0 || (scene.object_groups[geometry.submesh->object] ==
                                                     scene.object_groups[(*source_objects)[lane]] &&
                                                 dot(scene.get_facet(face).normal, packet.direction[lane]) < 0);
                     return is_occluder && alpha_filter_.accept_hit(packet, lane, face, barycentrics, distance);
                   },
                   true, scene.get_opacities()};
  alpha_filter_.opacities = scene.get_opacities();
}

LaneMask RayTracer::find_closest_hit_if(const RayPacket& packet, HitPacket& hits,
                                        const std::function<bool(int, std::uint32_t)>& predicate, bool tests_alpha) {
  const auto accept_hit = [&](const RayPacket&, int lane, std::uint32_t face, Vec2 barycentrics, float) {
    return predicate(lane, face) && (!tests_alpha || passes_alpha_test(face, barycentrics, nullptr));
  };
  return trace_rays(std::array{&packet}, {std::cref(accept_hit), true}, &hits)[0];
}

bool RayTracer::passes_alpha_test(std::uint32_t face, Vec2 barycentrics, const float* u_alpha) {
  const RayTracingScene::Geometry& geometry = scene.get_geometry(face);
  if (!geometry.needs_alpha_test) return true;
  if (const Opacity opacity = scene.classify_point(face, barycentrics); opacity != Opacity::kUnknown)
    return opacity == Opacity::kOpaque;
  Lanes<Vec4> colors;
  evaluate_base_color(1, {.face = {face}, .u = {barycentrics.x}, .v = {barycentrics.y}}, colors);
  if (geometry.material->alpha_mode == AlphaMode::kMask) return colors[0].w >= geometry.material->alpha_cutoff;
  if (u_alpha == nullptr) return colors[0].w > 0;
  return colors[0].w > decorrelate_sample(*u_alpha, face);
}

void RayTracer::evaluate_base_color(LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& colors) {
  const LaneMask textured = filter_lanes(lanes, [&](int lane) {
    const RayTracingScene::Geometry& geometry = scene.get_geometry(hits.face[lane]);
    if (geometry.material->base_color_texture || geometry.material->opacity_texture) return true;
    Vec4& color = colors[lane] = geometry.material->base_color;
    if (geometry.scene->mesh.colors.empty()) return false;
    const Vec4 tint = scene.interpolate_color(hits.face[lane], hits.get_barycentrics(lane));
    color = {color.x * tint.x, color.y * tint.y, color.z * tint.z, color.w * tint.w};
    return false;
  });
  evaluate_map(base_color_map_, textured, hits, colors);
}

void RayTracer::evaluate_emission(LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& colors) {
  const LaneMask textured = filter_lanes(lanes, [&](int lane) {
    const Material& material = *scene.get_geometry(hits.face[lane]).material;
    colors[lane] = {material.emissive.x, material.emissive.y, material.emissive.z};
    return material.emissive_texture.has_value();
  });
  evaluate_map(emissive_map_, textured, hits, colors);
}

void RayTracer::evaluate_scattering(LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& values) {
  const LaneMask textured = filter_lanes(lanes, [&](int lane) {
    const Material& material = *scene.get_geometry(hits.face[lane]).material;
    values[lane] = {material.transmission, material.roughness, material.metallic};
    return has_scattering_textures(material);
  });
  evaluate_map(scattering_map_, textured, hits, values);
}

void RayTracer::evaluate_map(const Map& map, LaneMask lanes, const HitPacket& hits, Lanes<Vec4>& colors) {
  static constexpr std::array<std::uint8_t, 1> kBlock = {0};
  static constexpr Lanes<Vec2> kZeroDerivatives{};
  while (lanes != 0) {
    const RayTracingScene::Geometry& first = scene.get_geometry(hits.face[std::countr_zero(lanes)]);
    LaneMask model_lanes =
        filter_lanes(lanes, [&](int lane) { return scene.get_geometry(hits.face[lane]).model == first.model; });
    lanes &= ~model_lanes;
    Lanes<std::uint32_t> triangles;
    Lanes<Vec2> barycentrics;
    for (int lane = 0; lane < kPacketWidth; ++lane) {
      triangles[lane] = hits.face[lane] - first.first_face, barycentrics[lane] = hits.get_barycentrics(lane);
    }
    const auto get_barycentrics = [&](Derivative derivative) -> const Vec2* {
      return derivative == Derivative::kNone ? barycentrics.data() : kZeroDerivatives.data();
    };
    std::array<Lanes<float>, 4> out{};
    shaders_[first.model].shade_points(map, Depth::kFloat,
                                       {kBlock, {&model_lanes, 1}, triangles.data(), get_barycentrics},
                                       {out[0].data(), out[1].data(), out[2].data(), out[3].data()});
    for_each_bit(model_lanes,
                 [&](int lane) { colors[lane] = {out[0][lane], out[1][lane], out[2][lane], out[3][lane]}; });
  }
}

}  // namespace texkiln::rays
