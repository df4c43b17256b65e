#include "lights.h"

#include "path_integrator.h"

namespace texkiln::rays {
namespace {

RayTracingScene& prepare_scene(const PrepareContext& context) {
  RayTracingScene& scene = RayTracingScene::get_or_create(context);
  LightTracer::prepare_materials(scene, false);
  return scene;
}

}  // namespace

LightSet::LightSet(const PrepareContext& context)
    : scene(prepare_scene(context)), options(context.options.light), receivers(scene, context), emissive(scene) {
  for (const SceneLight& light : list_lights(context.scene_cache.scene, context.options)) {
    if (!(compute_luminance(light.intensity) > 0)) continue;
    (light.kind == SceneLight::Kind::kSun ? suns : lamps).emplace_back(light, options, scene.get_origin());
  }
  std::vector<LightBvh::Light> bounds;
  for (const PunctualLight& lamp : lamps) {
    bounds.push_back(lamp.get_bounds());
    flux_distribution_.add_weight(std::clamp(lamp.get_flux(), 1e-30F, 1e30F));
  }
  flux_distribution_.add_weight(kPi * emissive.lights.get_bvh().get_total_power());
  lamp_bvh = LightBvh(bounds);
  scene.set_fixture_faces(find_fixture_faces(scene, lamps));
  sides = VisibleSides(*this);
  has_default_sky = !options.sky && suns.empty() && lamps.empty() && !is_lit_by_emission();
  if (options.sky || has_default_sky) environment = EnvironmentLight(options.sky.value_or(Sky{}), scene.options.up);
  if (!environment.is_black()) portals = SkyPortals(scene, receivers, sides);
}

// An indicator lamp or a screen does not light a model.
bool LightSet::is_lit_by_emission() const {
  constexpr int kSiteCount = 256;
  constexpr float kMinMeanLight = 0.01F;
  if (emissive.lights.is_empty() || receivers.is_empty()) return !emissive.lights.is_empty();
  std::vector<SampleSite> sites(kSiteCount);
  for (int k = 0; k < kSiteCount; ++k) {
    sites[k].points.fill(receivers.sample_point(sides, k, kSiteCount));
    sites[k].seed = sites[k].lattice_seed = mix_bits(k);
    sites[k].scatter_count = sites[k].source_count = kPacketWidth;
  }
  std::vector<SiteEstimate> estimates(kSiteCount);
  LightTracer tracer(scene);
  PathIntegrator(tracer, *this, {.max_depth = 0}).integrate_sites(sites, estimates);
  float sum = 0;
  for (const SiteEstimate& estimate : estimates) sum += std::min(1.0F, compute_luminance(estimate.get_total()));
  return sum >= kMinMeanLight * kSiteCount;
}

ParticleRay LightSet::emit_photon(Vec4 u, float u_source) const {
  const std::size_t source = flux_distribution_.sample_index(u_source);
  if (source < lamps.size()) return {lamps[source].get_position(), lamps[source].sample_emission({u.x, u.y})};
  const AreaLights::Piece& piece = emissive.lights.get_piece(emissive.lights.get_bvh().sample_by_power(u_source));
  const float side = piece.side != 0 ? piece.side : u_source < 0.5F ? 1 : -1;
  const ShadingPoint point =
      make_flat_point(scene, piece.triangle.face, piece.triangle.to_face(sample_triangle({u.z, u.w})), side);
  return {point.position, local_to_world(point.normal, map_to_hemisphere({u.x, u.y}))};
}

}  // namespace texkiln::rays
