#include "hidden_point_filter.h"

namespace texkiln::rays {
namespace {

using Candidate = HiddenPointFilter::Candidate;

/// Nothing is seen under a surface that is closer than this, in texels.
constexpr float kCoverGap = 0.2F;
/// A texel is divided into at most this many regions, such as the two sides of a wall and its inside.
constexpr int kMaxRegions = 3;

float get_cover_gap(const Candidate& candidate) { return kCoverGap * candidate.texel_size.x; }

/// Returns the remaining point that is nearest to their mean, and so probably in the largest region.
int choose_anchor(const Candidate& candidate) {
  const Lanes<ShadingPoint>& points = candidate.site->points;
  Vec3 mean;
  for_each_bit(candidate.remaining, [&](int lane) {
    mean += (points[lane].position - points[0].position) / std::popcount(candidate.remaining);
  });
  std::pair<float, int> nearest = {kInfinity, std::countr_zero(candidate.remaining)};
  for_each_bit(candidate.remaining, [&](int lane) {
    nearest = std::min(nearest, {length(points[lane].position - points[0].position - mean), lane});
  });
  return nearest.second;
}

Vec3 get_ring_point(const Candidate& candidate, int lane) {
  const ShadingPoint& center = candidate.site->points[candidate.anchor];
  const Vec3 direction = tangent_to_world(center.geometric_normal, sample_unit_circle((lane + 0.5F) / kPacketWidth));
  return center.position + direction * (kBorderTexels * candidate.texel_size.y);
}

}  // namespace

void HiddenPointFilter::clamp_terminator_offsets(std::span<SampleSite> sites) {
  rays_.clear_rays();
  std::vector<SampleSite*> smooth_sites;
  for (SampleSite& site : sites) {
    const ShadingPoint& point = *std::ranges::max_element(
        site.points, {}, [](const ShadingPoint& p) { return dot(p.terminator_offset, p.terminator_offset); });
    if (point.terminator_offset == Vec3{}) continue;
    rays_.add_segment(point.position, point.position + point.terminator_offset * 2);
    smooth_sites.push_back(&site);
  }
  tracer_.trace_buffer(rays_, RayKind::kProbe);
  for (std::size_t k = 0; k < smooth_sites.size(); ++k) {
    if (!rays_.has_hit(k)) continue;
    for (ShadingPoint& point : smooth_sites[k]->points) point.terminator_offset = {};
  }
}

void HiddenPointFilter::remove_covered_points(std::span<Candidate* const> candidates) {
  rays_.clear_rays();
  for (const Candidate* candidate : candidates) {
    for (const ShadingPoint& point : candidate->site->points)
      rays_.add_ray(point.position, point.geometric_normal, get_cover_gap(*candidate));
  }
  tracer_.trace_buffer(rays_, RayKind::kProbe);
  std::vector<Candidate*> covered;
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    if (rays_.get_hit_lanes(k) == kAllLanes) {
      covered.push_back(candidates[k]);
    } else {
      candidates[k]->remaining = ~rays_.get_hit_lanes(k);
    }
  }
  move_out_of_cover(covered);
}

// A bilinear fetch beside a cover reads texels that are entirely under it. Those deeper in keep their own darkness.
void HiddenPointFilter::move_out_of_cover(std::span<Candidate* const> candidates) {
  rays_.clear_rays();
  for (Candidate* candidate : candidates) {
    candidate->anchor = choose_anchor(*candidate);
    const ShadingPoint& center = candidate->site->points[candidate->anchor];
    for (int lane = 0; lane < kPacketWidth; ++lane)
      rays_.add_ray(get_ring_point(*candidate, lane), center.geometric_normal, 2 * get_cover_gap(*candidate));
    for (int lane = 0; lane < kPacketWidth; ++lane)
      rays_.add_segment(center.position, get_ring_point(*candidate, lane));
  }
  tracer_.trace_buffer(rays_, RayKind::kProbe);
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    Candidate& candidate = *candidates[k];
    const LaneMask lanes = ~(rays_.get_hit_lanes(2 * k) | rays_.get_hit_lanes(2 * k + 1));
    candidate.site->is_covered = lanes == 0;
    if (lanes == 0) continue;
    Lanes<ShadingPoint> points;
    points.fill(candidate.site->points[candidate.anchor]);
    for_each_bit(lanes, [&](int lane) { points[lane].position = get_ring_point(candidate, lane); });
    candidate.site->points = points;
    candidate.remaining = lanes;
    candidate.outcome = Outcome::kChanged;
  }
}

void HiddenPointFilter::find_connected_points(std::span<Candidate* const> candidates) {
  rays_.clear_rays();
  for (Candidate* candidate : candidates) {
    candidate->anchor = choose_anchor(*candidate);
    if (!candidate->has_near_hit) continue;
    const ShadingPoint& anchor = candidate->site->points[candidate->anchor];
    for (const ShadingPoint& point : candidate->site->points) {
      // A segment between two faces must clear the ridge between them.
      const float height = point.geometric_normal == anchor.geometric_normal ? 0 : get_cover_gap(*candidate);
      rays_.add_segment(anchor.position + anchor.geometric_normal * height,
                        point.position + point.geometric_normal * height);
    }
  }
  tracer_.trace_buffer(rays_, RayKind::kProbe);
  std::size_t packet = 0;
  for (Candidate* candidate : candidates)
    candidate->connected = candidate->remaining & ~(candidate->has_near_hit ? rays_.get_hit_lanes(packet++) : 0);
}

std::vector<Candidate*> HiddenPointFilter::find_interior_anchors(std::span<Candidate* const> candidates) {
  std::vector<Candidate*> interior;
  for (std::size_t first = 0; first < candidates.size(); first += kPacketWidth) {
    SurfacePointPacket anchors;
    Lanes<float> border_widths{};
    for (int lane = 0; lane < kPacketWidth && first + lane < candidates.size(); ++lane) {
      const Candidate& candidate = *candidates[first + lane];
      anchors.set_point(lane, candidate.site->points[candidate.anchor]);
      border_widths[lane] = kBorderTexels * candidate.texel_size.y;
    }
    probes_.trace_probes(tracer_, anchors, true);
    for_each_bit(probes_.find_interior_points(tracer_, anchors, border_widths, sides_),
                 [&](int lane) { interior.push_back(candidates[first + lane]); });
  }
  return interior;
}

// The sites' own rays are the evidence, so those in the open cost no probes. Sites that change are integrated again.
std::vector<std::size_t> HiddenPointFilter::integrate_visible_points(PathIntegrator& integrator,
                                                                     std::span<SampleSite> sites,
                                                                     std::span<const Vec2> sizes,
                                                                     std::span<SiteEstimate> estimates) {
  clamp_terminator_offsets(sites);
  integrator.integrate_sites(sites, estimates);
  std::vector<Candidate> candidates;
  for (std::size_t k = 0; k < sites.size(); ++k) {
    const bool has_near_hit = estimates[k].min_hit_distance < sizes[k].y;
    if (has_near_hit || estimates[k].has_back_hit)
      candidates.push_back({&sites[k], sizes[k], has_near_hit, estimates[k].has_back_hit});
  }
  filter_points(candidates);
  std::vector<SampleSite> changed;
  for (const Candidate& candidate : candidates) {
    if (candidate.outcome == Outcome::kChanged) changed.push_back(*candidate.site);
  }
  std::vector<SiteEstimate> changed_estimates(changed.size());
  integrator.integrate_sites(changed, changed_estimates);
  std::vector<std::size_t> interior;
  for (const Candidate& candidate : candidates | std::views::reverse) {
    const std::size_t index = candidate.site - sites.data();
    if (candidate.outcome == Outcome::kInterior) interior.push_back(index);
    if (candidate.outcome != Outcome::kChanged) continue;
    estimates[index] = changed_estimates.back();
    changed_estimates.pop_back();
  }
  return interior;
}

void HiddenPointFilter::filter_points(std::span<Candidate> candidates) {
  std::vector<Candidate*> pending, near;
  for (Candidate& candidate : candidates) {
    pending.push_back(&candidate);
    if (candidate.has_near_hit) near.push_back(&candidate);
  }
  remove_covered_points(near);
  for (int region = 1; !pending.empty(); ++region) {
    find_connected_points(pending);
    std::erase_if(pending, [](const Candidate* candidate) { return !candidate->has_back_hit; });
    pending = find_interior_anchors(pending);
    for (Candidate* candidate : pending) {
      candidate->remaining &= ~candidate->connected;
      if (candidate->remaining == 0 || region == kMaxRegions) candidate->outcome = Outcome::kInterior;
    }
    std::erase_if(pending, [](const Candidate* candidate) { return candidate->outcome == Outcome::kInterior; });
  }
  for (Candidate& candidate : candidates) {
    if (candidate.outcome == Outcome::kInterior || candidate.connected == kAllLanes) continue;
    repeat_points(candidate.site->points, candidate.connected | 1U << candidate.anchor);
    candidate.outcome = Outcome::kChanged;
  }
}

}  // namespace texkiln::rays
