// Each cell traces its rays once and records the cells that they end at. That is a sparse linear system, as in
// radiosity, so any number of bounces costs only Jacobi iterations.
#include "radiance_cache.h"

#include "lights.h"
#include "path_integrator.h"

namespace texkiln::rays {
namespace {

/// The rays of all cells, as a fraction of those of all texels, and their limits.
constexpr double kRayFraction = 0.2;
constexpr double kMinRayBudget = 1 << 16, kMaxRayBudget = 1 << 23;
/// A cell is split if it has this many pilot hits.
constexpr std::size_t kSplitHitCount = 8;
constexpr int kMaxCellDepth = 36;
/// Cell::min_distance, in longest edges.
constexpr float kMinDistanceInEdges = 1.5F;
/// Radiance above this multiple of the mean makes a cell bright.
constexpr float kBrightRatio = 4;
/// Bright cells are sampled only if they have this much of the power of the others.
constexpr double kMinBrightPower = 0.08;
constexpr float kConvergedChange = 1e-3F;
constexpr int kMaxIterations = 128;
constexpr std::size_t kCellsPerTask = 32;

}  // namespace

class RadianceCacheBuilder {
 public:
  RadianceCacheBuilder(RadianceCache& cache, const LightSet& lights)
      : cache_(cache), lights_(lights), scene_(lights.scene) {}

  void build_cache(double ray_budget) {
    // Both the cells and their rays multiply, so that the bias and the noise of the cache vanish together.
    ray_count_ = kPacketWidth * static_cast<int>(2 * std::sqrt(std::sqrt(ray_budget / kMinRayBudget)));
    create_cells(static_cast<int>(ray_budget / ray_count_ * kSplitHitCount / 4));
    for_each_task([&](LightTracer& tracer, std::size_t begin, std::size_t end) { measure_cells(tracer, begin, end); });
    select_bright_cells([&](std::size_t cell) { return cells_[cell].albedo * cells_[cell].light; });
    links_.resize((cells_.size() + kCellsPerTask - 1) / kCellsPerTask);
    for_each_task([&](LightTracer& tracer, std::size_t begin, std::size_t end) {
      integrate_cells(tracer, begin, end,
                      {.samples_sources = false, .cache = &cache_, .links = &links_[begin / kCellsPerTask]});
    });
    solve_bounces();
    select_bright_cells([&](std::size_t cell) { return cache_.cells_[cell].radiance; });
  }

 private:
  struct CellSource {
    Subtriangle triangle;
    float side = 1;
    std::size_t gather_hit_count = 0;  // Of pilot rays from receivers.
    Vec3 albedo, light;                // `light` excludes what comes from other cells.
  };
  struct PilotHit : ParticleHit {
    bool is_photon = false;
  };

  void for_each_task(const std::function<void(LightTracer&, std::size_t, std::size_t)>& body) const {
    parallel_for_traced(scene_, cells_.size(), kCellsPerTask, body);
  }

  void create_cells(int pilot_count) {
    std::vector<PilotHit> hits;
    const auto emit_from_receiver = [&](int index, Vec4 u) {
      const ShadingPoint point = lights_.receivers.sample_point(lights_.sides, index, pilot_count);
      return ParticleRay{point.position, local_to_world(point.normal, map_to_hemisphere({u.x, u.y}))};
    };
    for (const ParticleHit& hit : trace_particles(scene_, pilot_count, 2, RayKind::kScattered, emit_from_receiver))
      hits.push_back({hit});
    const int photon_count = lights_.has_local_lights() ? pilot_count / 4 : 0;
    const auto emit_from_light = [&](int index, Vec4 u) {
      return lights_.emit_photon(u, (index + 0.5F) / photon_count);
    };
    for (const ParticleHit& hit : trace_particles(scene_, photon_count, 0, RayKind::kPhoton, emit_from_light))
      hits.push_back({hit, true});
    std::ranges::sort(hits, {}, &PilotHit::side_index);
    cache_.forest_ = SubdivisionForest(2 * scene_.get_face_count());
    for (auto first = hits.begin(); first != hits.end();) {
      const std::uint32_t key = first->side_index;
      const auto end = std::find_if(first, hits.end(), [&](const PilotHit& hit) { return hit.side_index != key; });
      // A face with a single hit is cheaper to trace through.
      if (end - first > 1 && !scene_.get_geometry(key / 2).is_translucent())
        add_cells(cache_.forest_.add_root(key), {key / 2}, key % 2 == 0 ? 1 : -1, {first, end}, 0);
      first = end;
    }
    cache_.cells_.resize(cells_.size());
  }

  /// Reorders `hits`. Only their number in each cell matters.
  void add_cells(SubdivisionForest::Node node, const Subtriangle& triangle, float side, std::span<PilotHit> hits,
                 int depth) {
    if (hits.size() < kSplitHitCount || depth == kMaxCellDepth) {
      cache_.forest_.set_value(node, cells_.size());
      cells_.push_back(
          {triangle, side, static_cast<std::size_t>(std::ranges::count(hits, false, &PilotHit::is_photon))});
      return;
    }
    const std::array<Subtriangle, 2> halves = triangle.bisect_edge(triangle.find_apex(scene_));
    const SubdivisionForest::Node first = cache_.forest_.split_node(node, halves);
    const std::span<PilotHit> second_hits = std::ranges::partition(
        hits, [&](const PilotHit& hit) { return !cache_.forest_.is_in_second_child(node, hit.barycentrics); });
    add_cells(first, halves[0], side, hits.first(hits.size() - second_hits.size()), depth + 1);
    add_cells(first + 1, halves[1], side, second_hits, depth + 1);
  }

  Vec2 get_barycentrics(std::size_t cell, int lane) const {
    // The stride decouples a point's stratum from that of its ray.
    const FibonacciLattice lattice(kPacketWidth, 1U << 31, mix_bits(cell));
    return cells_[cell].triangle.to_face(sample_triangle(lattice[lane * 7 % kPacketWidth]));
  }

  ShadingPoint make_point(std::size_t cell, Vec2 barycentrics) const {
    return make_flat_point(scene_, cells_[cell].triangle.face, barycentrics, cells_[cell].side);
  }

  /// Finds which cells are usable, and their albedo and direct light.
  void measure_cells(LightTracer& tracer, std::size_t begin, std::size_t end) {
    RayBuffer probes;
    std::vector<SurfaceHit> points;
    const auto get_size = [&](std::size_t cell) {
      return std::ranges::max(cells_[cell].triangle.get_edge_lengths(scene_));
    };
    for (std::size_t cell = begin; cell < end; ++cell) {
      // A wall through the cell crosses its edges, and a cover is above its points. Either would leak light.
      const Subtriangle& triangle = cells_[cell].triangle;
      const float gap = std::sqrt(triangle.get_area(scene_)) / 16;
      for (int lane = 0; lane < kPacketWidth; ++lane) {
        points.push_back({triangle.face, get_barycentrics(cell, lane)});
        const ShadingPoint point = make_point(cell, lane < 3 ? triangle.corners[lane] : points.back().barycentrics);
        if (lane < 3) {
          probes.add_segment(point.position, make_point(cell, triangle.corners[(lane + 1) % 3]).position);
        } else {
          probes.add_ray(point.position, point.normal, gap);
        }
      }
    }
    tracer.trace_buffer(probes, RayKind::kShadow);
    std::vector<SurfaceSample> surfaces;
    tracer.evaluate_surfaces(points, surfaces);
    for (std::size_t cell = begin; cell < end; ++cell) {
      if (probes.get_hit_lanes(cell - begin) == 0)
        cache_.cells_[cell].min_distance = kMinDistanceInEdges * get_size(cell);
      float coverage = 0;
      for (const SurfaceSample& surface : std::span(surfaces).subspan((cell - begin) * kPacketWidth, kPacketWidth)) {
        cells_[cell].albedo += surface.albedo * ((1 - surface.glossiness) * surface.coverage);
        coverage += surface.coverage;
        cache_.cells_[cell].is_glossy |= surface.glossiness > 0;
      }
      if (coverage == 0) cache_.cells_[cell].min_distance = kInfinity;
      cells_[cell].albedo = cells_[cell].albedo / std::max(coverage, 1.0F);
    }
    integrate_cells(tracer, begin, end, {.gathers = false});
  }

  /// Adds to CellSource::light.
  void integrate_cells(LightTracer& tracer, std::size_t begin, std::size_t end, const IntegratorOptions& options) {
    std::vector<SampleSite> sites;
    std::vector<std::uint32_t> indices;
    for (std::size_t cell = begin; cell < end; ++cell) {
      if (cache_.cells_[cell].min_distance == kInfinity) continue;
      indices.push_back(cell);
      SampleSite& site = sites.emplace_back();
      for (int lane = 0; lane < kPacketWidth; ++lane)
        site.points[lane] = make_point(cell, get_barycentrics(cell, lane));
      // Consecutive cells are adjacent, so their errors cancel if their lattices interleave.
      site.lattice_seed = mix_bits(scene_.options.seed + (cell >> 8));
      site.seed = mix_bits(site.lattice_seed + cell);
      site.lattice_index = cell;
      site.scatter_count = site.source_count = ray_count_;
    }
    std::vector<SiteEstimate> estimates(sites.size());
    PathIntegrator(tracer, lights_, options).integrate_sites(sites, estimates);
    for (std::size_t k = 0; k < sites.size(); ++k) cells_[indices[k]].light += estimates[k].get_total();
    if (options.links == nullptr) return;
    for (CacheLink& link : *options.links) link.site = indices[link.site];
  }

  /// Returns the `candidates` that light more than what is just in front of them, unlike a ceiling behind its lamp.
  std::vector<std::uint32_t> find_exposed_cells(std::span<const std::uint32_t> candidates) const {
    std::vector<std::uint32_t> exposed(candidates.begin(), candidates.end());
    parallel_for_traced(
        scene_, exposed.size(), kCellsPerTask, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
          const FibonacciLattice lattice(kPacketWidth, 1U << 31, 0);
          RayBuffer probes;
          for (const std::uint32_t cell : candidates.subspan(begin, end - begin)) {
            for (int lane = 0; lane < kPacketWidth; ++lane) {
              const ShadingPoint point = make_point(cell, get_barycentrics(cell, lane));
              probes.add_ray(point.position, local_to_world(point.normal, map_to_hemisphere(lattice[lane])),
                             4 * cache_.cells_[cell].min_distance);
            }
          }
          tracer.trace_buffer(probes, RayKind::kShadow);
          for (std::size_t k = begin; k < end; ++k) {
            if (probes.get_hit_lanes(k - begin) == kAllLanes) exposed[k] = RadianceCache::kNotBright;
          }
        });
    std::erase(exposed, RadianceCache::kNotBright);
    return exposed;
  }

  void select_bright_cells(const std::function<Vec3(std::size_t cell)>& get_radiance) {
    double sum = 0, hit_count = 0;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      sum += compute_luminance(get_radiance(cell)) * static_cast<double>(cells_[cell].gather_hit_count);
      hit_count += static_cast<double>(cells_[cell].gather_hit_count);
    }
    const auto threshold = static_cast<float>(kBrightRatio * sum / std::max(hit_count, 1.0));
    std::vector<std::uint32_t> indices;
    double bright_power = 0, other_power = 0;
    for (std::uint32_t cell = 0; cell < cells_.size(); ++cell) {
      const float luminance = compute_luminance(get_radiance(cell));
      cache_.cells_[cell].bright_piece = RadianceCache::kNotBright;
      other_power += std::min(luminance, threshold) * cells_[cell].triangle.get_area(scene_);
      if (luminance > threshold && scene_.get_geometry(cells_[cell].triangle.face).is_opaque()) indices.push_back(cell);
    }
    std::vector<AreaLights::Piece> pieces;
    indices = find_exposed_cells(indices);
    for (const std::uint32_t cell : indices) {
      const Subtriangle& triangle = cells_[cell].triangle;
      const Vec3 excess = get_radiance(cell) * (1 - threshold / compute_luminance(get_radiance(cell)));
      pieces.push_back(
          {triangle, excess, cells_[cell].side, cache_.cells_[cell].min_distance, triangle.get_area(scene_)});
      bright_power += compute_luminance(excess) * pieces.back().area;
    }
    if (!(bright_power > kMinBrightPower * other_power)) pieces.clear();
    for (std::size_t k = 0; k < pieces.size(); ++k) cache_.cells_[indices[k]].bright_piece = k;
    cache_.bright_rate_ = static_cast<float>(std::min(1.0, 1.5 * bright_power / (bright_power + other_power + 1e-300)));
    cache_.bright_cells_ = AreaLights(scene_, std::move(pieces));
  }

  void solve_bounces() {
    std::vector<Vec3> radiances(cells_.size()), next(cells_.size());
    for (int iteration = 0; iteration < kMaxIterations; ++iteration, radiances.swap(next)) {
      scene_.compute.throw_if_cancelled();
      std::atomic<bool> has_changed = false;
      parallel_for_ranges(links_.size(), 16, [&](std::size_t first_task, std::size_t end_task) {
        const std::size_t begin = first_task * kCellsPerTask, end = std::min(cells_.size(), end_task * kCellsPerTask);
        for (std::size_t cell = begin; cell < end; ++cell) next[cell] = cells_[cell].light;
        for (std::size_t task = first_task; task < end_task; ++task) {
          for (const CacheLink& link : links_[task]) next[link.site] += link.weight * radiances[link.cell];
        }
        for (std::size_t cell = begin; cell < end; ++cell) {
          next[cell] = next[cell] * cells_[cell].albedo;
          if (!has_changed &&
              max_abs_component(next[cell] - radiances[cell]) > kConvergedChange * max_abs_component(next[cell]))
            has_changed = true;
        }
      });
      if (!has_changed) break;
    }
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) cache_.cells_[cell].radiance = next[cell];
  }

  RadianceCache& cache_;
  const LightSet& lights_;
  const RayTracingScene& scene_;
  int ray_count_ = 0;  // Per cell.
  std::vector<CellSource> cells_;
  std::vector<std::vector<CacheLink>> links_;  // By task.
};

RadianceCache::RadianceCache(const LightSet& lights, int rays_per_texel) {
  const double ray_budget = kRayFraction * lights.receivers.get_texel_count() * rays_per_texel;
  RadianceCacheBuilder(*this, lights).build_cache(std::clamp(ray_budget, kMinRayBudget, kMaxRayBudget));
}

}  // namespace texkiln::rays
