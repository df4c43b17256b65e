// Refines the best axis cut with Fiduccia-Mattheyses moves:
// "A Linear-Time Heuristic for Improving Network Partitions" (1982).
#include <algorithm>
#include <queue>

#include "axis_cut.h"
#include "base/vec2d.h"

namespace texkiln::unwrapping {
namespace {

constexpr int kRefinementBins = 8;           // Maximum displacement of a cut during refinement.
constexpr double kMinRegionFraction = 0.04;  // Smaller regions are moved to the other side.

/// Fiduccia-Mattheyses refinement: moves faces across a cut, allowing negative gains, and keeps the cheapest cut.
class CutRefiner {
 public:
  CutRefiner(const Patch& patch, const CutCosts& costs, const AxisCut& cut, Partition& sides)
      : patch_(patch), costs_(costs.edge_costs), sides_(sides), unlocked_(patch.size()) {
    candidates_ = filter_indices(patch.size(), [&](std::uint32_t face) {
      const bool is_candidate = is_on_cut(face);
      unlocked_[face] = is_candidate || std::abs(cut.bins[face] - cut.split_bin) <= kRefinementBins ? 1 : 0;
      return is_candidate;
    });
    const Vec2d budgets = sum_in_parallel(patch.size(), [&](std::size_t face) {
      return sides[face] == 0 ? Vec2d{0.4 * patch[face].area, 0} : Vec2d{0, 0.4 * patch[face].area};
    });
    area_budget_ = {budgets.x, budgets.y};
  }

  /// Returns whether the cut cost decreased.
  bool run_pass() {
    constexpr std::size_t kMaxTentativeMoves = 400;
    std::priority_queue<std::pair<double, std::uint32_t>> queue;
    std::ranges::sort(candidates_);
    candidates_.erase(std::ranges::unique(candidates_).begin(), candidates_.end());
    for (const std::uint32_t face : candidates_) {
      if (is_on_cut(face)) queue.emplace(compute_gain(face), face);
    }
    std::vector<std::uint32_t> tentative_moves, locked_faces;
    double tentative_gain = 0;
    bool improved = false;
    while (!queue.empty() && tentative_moves.size() < kMaxTentativeMoves) {
      const auto [queued_gain, face] = queue.top();
      queue.pop();
      if (unlocked_[face] == 0 || queued_gain != compute_gain(face) || patch_[face].area > area_budget_[sides_[face]])
        continue;
      unlocked_[face] = 0;
      locked_faces.push_back(face);
      move_face(face);
      tentative_moves.push_back(face);
      tentative_gain += queued_gain;
      if (tentative_gain > 1e-4 * std::sqrt(patch_[face].area))
        tentative_moves.clear(), tentative_gain = 0, improved = true;
      for (const std::uint32_t twin : patch_[face].twins) {
        if (twin == kNoTwin || unlocked_[twin / 3] == 0) continue;
        queue.emplace(compute_gain(twin / 3), twin / 3);
        candidates_.push_back(twin / 3);
      }
    }
    for (const std::uint32_t face : tentative_moves) move_face(face);
    for (const std::uint32_t face : locked_faces) unlocked_[face] = 1;
    return improved;
  }

 private:
  bool is_cut(std::uint32_t face, std::uint32_t twin) const {
    return twin != kNoTwin && sides_[twin / 3] != sides_[face];
  }
  bool is_on_cut(std::uint32_t face) const {
    return std::ranges::any_of(patch_[face].twins, [&](std::uint32_t twin) { return is_cut(face, twin); });
  }
  double compute_gain(std::uint32_t face) const {
    double sum = 0;
    for (int k = 0; k < 3; ++k) sum += (is_cut(face, patch_[face].twins[k]) ? 1 : -1) * costs_[3 * face + k];
    return sum;
  }
  void move_face(std::uint32_t face) {
    area_budget_[sides_[face]] -= patch_[face].area;
    sides_[face] ^= 1;
    area_budget_[sides_[face]] += patch_[face].area;
  }

  const Patch& patch_;
  std::span<const double> costs_;
  Partition& sides_;
  UninitializedVector<std::uint8_t> unlocked_;
  UninitializedVector<std::uint32_t> candidates_;  // Movable faces, including all that are on the cut.
  std::array<double, 2> area_budget_{};            // The area that each side may still lose.
};

/// Moves the small regions of `side` to the other side, and updates `regions`.
void merge_small_regions(const Patch& patch, double area, std::uint8_t side, Partition& sides,
                         DisjointSets::Labeling& regions) {
  if (regions.count <= 2 && std::ranges::contains(sides, side ^ 1)) return;  // `side` has only one region.
  std::vector<double> areas(regions.count);
  for (std::size_t face = 0; face < patch.size(); ++face) {
    if (sides[face] == side) areas[regions.labels[face]] += patch[face].area;
  }
  const double min_area = std::min(kMinRegionFraction * area, std::ranges::max(areas) / 4);
  const UninitializedVector<std::uint32_t> moved_faces = filter_indices(
      patch.size(), [&](std::size_t face) { return sides[face] == side && areas[regions.labels[face]] < min_area; });
  for (const std::uint32_t face : moved_faces) sides[face] ^= 1;
  if (!moved_faces.empty()) regions = label_regions(patch, sides);
}

/// Splits a patch that has no valid cut: one face or quad has nearly all the area, or the faces coincide.
Partition bisect_fallback(const Patch& patch, std::span<const std::uint32_t> partners, double area) {
  const std::size_t largest = std::ranges::max_element(patch, {}, &Face::area) - patch.begin();
  Partition sides(patch.size());
  if (patch.size() > 2 && patch[largest].area > area / 4) {
    sides[largest] = sides[partners[largest]] = 1;
  } else {
    std::fill_n(sides.begin(), sides.size() / 2, 1);
  }
  return sides;
}

}  // namespace

DisjointSets::Labeling bisect_patch(const Patch& patch) {
  const CutCosts costs(patch);
  const AxisCut cut = find_axis_cut(patch, costs);
  if (cut.score == 0) return label_regions(patch, bisect_fallback(patch, costs.quad_partners, costs.area));
  Partition sides(patch.size());
  std::ranges::transform(cut.bins, sides.begin(), [&](int bin) { return bin >= cut.split_bin; });
  CutRefiner refiner(patch, costs, cut, sides);
  for (int pass_count = 0; pass_count < 8 && refiner.run_pass();) ++pass_count;
  DisjointSets::Labeling regions = label_regions(patch, sides);
  for (const std::uint8_t side : {0, 1}) merge_small_regions(patch, costs.area, side, sides, regions);
  return regions;
}

}  // namespace texkiln::unwrapping
