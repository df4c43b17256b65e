// All axes are evaluated in the same passes over the faces, since a large patch exceeds the cache.
#include "axis_cut.h"

#include <algorithm>

#include "rotation.h"

namespace texkiln::unwrapping {
namespace {

constexpr double kMinAreaFraction = 0.12;  // Of the patch, for the smaller side.
constexpr double kBalanceWeight = 0.2;     // Weight of area balance relative to flatness.
constexpr int kAxisCount = 9;

using Axes = std::array<Double3, 3>;
constexpr Axes kWorldAxes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/// Vectors that sum_in_parallel() can add.
template <std::size_t kCount>
struct VectorSum : std::array<Double3, kCount> {
  friend VectorSum operator+(VectorSum a, const VectorSum& b) {
    for (std::size_t k = 0; k < kCount; ++k) a[k] = a[k] + b[k];
    return a;
  }
};

/// Returns the eigenvectors of `covariance`, by Jacobi rotations.
Axes compute_eigenvectors(const Axes& covariance) {
  const auto bilinear_form = [&](Double3 a, Double3 b) {
    return dot(a, covariance[0] * b.x + covariance[1] * b.y + covariance[2] * b.z);
  };
  Axes axes = kWorldAxes;
  for (int step = 0; step < 12; ++step) {
    const Double3 a = axes[step % 3], b = axes[(step + 1) % 3];
    const Vec2d double_angle = to_unit_vector({bilinear_form(a, a) - bilinear_form(b, b), 2 * bilinear_form(a, b)});
    const Vec2d rotation = to_unit_vector(double_angle * (double_angle.x < 0 ? -1 : 1) + Vec2d{1, 0});
    axes[step % 3] = a * rotation.x + b * rotation.y;
    axes[(step + 1) % 3] = b * rotation.x - a * rotation.y;
  }
  return axes;
}

/// The means over a face and its quad partner, so that no cut separates them.
struct QuadMeans {
  Double3 centroid, normal;
};

/// The principal axes (PCA) of the area-weighted centroids and normals.
struct PrincipalAxes {
  Axes centroid_axes, normal_axes;

  std::array<double, kAxisCount> project_face(const QuadMeans& face) const {
    const auto& [p, n] = face;
    return {p.x,
            p.y,
            p.z,
            dot(p, centroid_axes[0]),
            dot(p, centroid_axes[1]),
            dot(p, centroid_axes[2]),
            dot(n, normal_axes[0]),
            dot(n, normal_axes[1]),
            dot(n, normal_axes[2])};
  }
};

PrincipalAxes compute_principal_axes(const Patch& patch, const UninitializedVector<QuadMeans>& quads, double area) {
  const VectorSum<2> means = sum_in_parallel(patch.size(), [&](std::size_t face) {
    const double weight = patch[face].area / area;
    return VectorSum<2>{{quads[face].centroid * weight, to_double(patch[face].normal) * weight}};
  });
  const VectorSum<6> rows = sum_in_parallel(patch.size(), [&](std::size_t face) {
    const double weight = patch[face].area / area;
    const Double3 p = quads[face].centroid - means[0], n = to_double(patch[face].normal) - means[1];
    return VectorSum<6>{
        {p * weight * p.x, p * weight * p.y, p * weight * p.z, n * weight * n.x, n * weight * n.y, n * weight * n.z}};
  });
  return {compute_eigenvectors({rows[0], rows[1], rows[2]}), compute_eigenvectors({rows[3], rows[4], rows[5]})};
}

using FaceBins = std::array<std::uint8_t, kAxisCount>;

/// Divides the range of each axis into kBinCount bins. All faces are in bin 0 of an axis without extent.
UninitializedVector<FaceBins> assign_bins(const UninitializedVector<QuadMeans>& quads, const PrincipalAxes& axes) {
  struct Ranges {
    std::array<double, kAxisCount> low, high;

    void add_range(const Ranges& other) {
      for (int axis = 0; axis < kAxisCount; ++axis) {
        low[axis] = other.low[axis] < low[axis] ? other.low[axis] : low[axis];
        high[axis] = other.high[axis] > high[axis] ? other.high[axis] : high[axis];
      }
    }
  };
  const auto get_range = [&](std::size_t face) {
    const std::array<double, kAxisCount> values = axes.project_face(quads[face]);
    return Ranges{values, values};
  };
  const auto find_block_ranges = [&](ArrayBlock block) {
    Ranges block_ranges = get_range(block.begin);
    for (std::size_t face = block.begin + 1; face < block.end; ++face) block_ranges.add_range(get_range(face));
    return block_ranges;
  };
  Ranges ranges = get_range(0);
  for (const Ranges& block_ranges : map_blocks(quads.size(), find_block_ranges)) ranges.add_range(block_ranges);
  std::array<double, kAxisCount> scales{};
  for (int axis = 0; axis < kAxisCount; ++axis) {
    const double extent = ranges.high[axis] - ranges.low[axis];
    scales[axis] = extent < 1e-100 ? 0 : (kBinCount - 0.01) / extent;
  }
  return tabulate_in_parallel(quads.size(), [&](std::size_t face) {
    const std::array<double, kAxisCount> values = axes.project_face(quads[face]);
    FaceBins bins;
    for (int axis = 0; axis < kAxisCount; ++axis)
      bins[axis] = static_cast<std::uint8_t>((values[axis] - ranges.low[axis]) * scales[axis]);
    return bins;
  });
}

struct Bin {
  Double3 normal;  // Weighted by area.
  double area = 0;
};

struct Histogram {
  std::array<Bin, kBinCount> bins;
  std::array<double, kBinCount + 1> cost_deltas{};  // Between the cuts below a bin and below the previous one.
};

using Histograms = std::array<Histogram, kAxisCount>;

Histograms build_histograms(const Patch& patch, const CutCosts& costs, const UninitializedVector<FaceBins>& bins) {
  const auto add_to_bin = [](Bin& bin, Bin term) { bin = {bin.normal + term.normal, bin.area + term.area}; };
  std::vector<Histograms> blocks = map_blocks(patch.size(), [&](ArrayBlock block) {
    Histograms histograms;
    for (std::uint32_t face = block.begin; face < block.end; ++face) {
      const Bin term = {to_double(patch[face].normal) * patch[face].area, patch[face].area};
      for (int axis = 0; axis < kAxisCount; ++axis) add_to_bin(histograms[axis].bins[bins[face][axis]], term);
      for (int k = 0; k < 3; ++k) {
        const std::uint32_t neighbor = patch[face].twins[k] / 3;
        if (neighbor > face || bins[neighbor] == bins[face]) continue;
        // A mask avoids one unpredictable branch per axis.
        unsigned cut_axes = 0;
        for (int axis = 0; axis < kAxisCount; ++axis)
          cut_axes |= unsigned{bins[face][axis] != bins[neighbor][axis]} << axis;
        for (; cut_axes != 0; cut_axes &= cut_axes - 1) {
          const int axis = std::countr_zero(cut_axes), a = bins[face][axis], b = bins[neighbor][axis];
          histograms[axis].cost_deltas[std::min(a, b) + 1] += costs.edge_costs[3 * face + k];
          histograms[axis].cost_deltas[std::max(a, b) + 1] -= costs.edge_costs[3 * face + k];
        }
      }
    }
    return histograms;
  });
  for (const Histograms& block : std::span(blocks).subspan(1)) {
    for (int axis = 0; axis < kAxisCount; ++axis) {
      for (int bin = 0; bin < kBinCount; ++bin) {
        add_to_bin(blocks[0][axis].bins[bin], block[axis].bins[bin]);
        blocks[0][axis].cost_deltas[bin] += block[axis].cost_deltas[bin];
      }
    }
  }
  return blocks[0];
}

/// Returns the best cut of one axis, without its bins.
AxisCut choose_split(const Histogram& histogram) {
  double area = 0, lower_area = 0, cost = 0;
  Double3 normal, lower_normal;
  for (const Bin& bin : histogram.bins) {
    area += bin.area;
    normal = normal + bin.normal;
  }
  AxisCut cut;
  for (int bin = 1; bin < kBinCount; ++bin) {
    lower_area += histogram.bins[bin - 1].area;
    lower_normal = lower_normal + histogram.bins[bin - 1].normal;
    cost += histogram.cost_deltas[bin];
    const double smaller_area = std::min(lower_area, area - lower_area);
    if (smaller_area < kMinAreaFraction * area) continue;
    // The length of a patch's area-weighted normal sum equals its area only if it is planar.
    const double flatness_gain = length(lower_normal) + length(normal - lower_normal) - length(normal);
    const double score = (flatness_gain + kBalanceWeight * smaller_area) / cost;
    if (score > cut.score) cut = {.score = score, .split_bin = bin};
  }
  return cut;
}

std::uint8_t find_longest_edge(const Face& face) {
  const auto get_squared_length = [&](std::uint32_t k) { return dot(face.get_edge(k), face.get_edge(k)); };
  const double a = get_squared_length(0), b = get_squared_length(1), c = get_squared_length(2);
  return c > std::max(a, b) ? 2 : b > a ? 1 : 0;
}

}  // namespace

CutCosts::CutCosts(const Patch& patch) : quad_partners(patch.size()), edge_costs(3 * patch.size()) {
  UninitializedVector<std::uint8_t> longest_edges(patch.size());
  area = sum_in_parallel(patch.size(), [&](std::size_t face) {
    longest_edges[face] = find_longest_edge(patch[face]);
    return patch[face].area;
  });
  parallel_for_indices(patch.size(), [&](std::uint32_t index) {
    const Face& face = patch[index];
    const std::uint32_t diagonal = face.twins[longest_edges[index]];
    const bool is_quad = diagonal != kNoTwin && longest_edges[diagonal / 3] == diagonal % 3 &&
                         compute_normal_cosine(face, patch[diagonal / 3]) > 0.9999;
    quad_partners[index] = is_quad ? diagonal / 3 : index;
    for (std::uint32_t k = 0; k < 3; ++k) {
      const std::uint32_t edge = 3 * index + k, twin = face.twins[k];
      if (twin == kNoTwin) edge_costs[edge] = 0;
      if (twin > edge) continue;
      double flatness = std::max(0.0, compute_normal_cosine(face, patch[twin / 3]));
      for (int step = 0; step < 3; ++step) flatness *= flatness;
      edge_costs[edge] = edge_costs[twin] =
          length(face.get_edge(k)) * (quad_partners[index] == twin / 3 ? 3 : 0.2 + 0.8 * flatness);
    }
  });
}

AxisCut find_axis_cut(const Patch& patch, const CutCosts& costs) {
  const UninitializedVector<QuadMeans> quads = tabulate_in_parallel(patch.size(), [&](std::size_t index) {
    const Face &face = patch[index], &partner = patch[costs.quad_partners[index]];
    return QuadMeans{(face.get_centroid() + partner.get_centroid()) * 0.5,
                     (to_double(face.normal) + to_double(partner.normal)) * 0.5};
  });
  const UninitializedVector<FaceBins> bins = assign_bins(quads, compute_principal_axes(patch, quads, costs.area));
  const Histograms histograms = build_histograms(patch, costs, bins);
  AxisCut best;
  int best_axis = 0;
  for (int axis = 0; axis < kAxisCount; ++axis) {
    AxisCut cut = choose_split(histograms[axis]);
    if (!(cut.score > best.score)) continue;
    best = std::move(cut);
    best_axis = axis;
  }
  best.bins = tabulate_in_parallel(patch.size(), [&](std::size_t face) { return bins[face][best_axis]; });
  return best;
}

}  // namespace texkiln::unwrapping
