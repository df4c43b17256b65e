#include "sah_split.h"

namespace texkiln::rays {
namespace {

constexpr int kMaxBinCount = 32, kInterleaveCount = 4;

/// Has no constructor, so that only the bins in use are initialized.
struct Bin {
  Float4 min, max;
  float weight;

  void add_bin(const Bin& other) {
    Aabb4 box = {min, max};
    box.add_box({other.min, other.max});
    *this = {box.min, box.max, weight + other.weight};
  }
  float get_cost() const {
    const int leaf_count = (static_cast<int>(weight) + kPacketWidth - 1) / kPacketWidth;
    return Aabb4{min, max}.get_half_area() * static_cast<float>(leaf_count);
  }
};

constexpr Bin kEmptyBin = {Aabb4().min, Aabb4().max, 0};

std::optional<SplitPlane> find_best_plane(const PrimitiveRange& range) {
  const int bin_count = static_cast<int>(std::min<std::size_t>(kMaxBinCount, 8 + range.primitives.size() / 16));
  const Float4 origin = range.centroids.min, extent = range.centroids.max - origin;
  // Rounding must not put the last centroid beyond the last bin.
  const Float4 scale = extent > 0x1p-100F ? 0.999F * static_cast<float>(bin_count) / extent : Float4{};
  std::array<std::array<Bin, 3>, kMaxBinCount> bins;
  std::fill_n(bins.begin(), bin_count, std::array{kEmptyBin, kEmptyBin, kEmptyBin});
  const auto add_primitive = [&](const SahPrimitive& primitive) {
    const Bin term = {primitive.box.min, primitive.box.max, primitive.get_weight()};
    const Int4 indices = __builtin_convertvector((primitive.box.get_centroid() - origin) * scale, Int4);
    for (int axis = 0; axis < 3; ++axis) bins[indices[axis]][axis].add_bin(term);
  };
  // Neighbours mostly update the same bins, and would wait for each other's stores.
  const std::size_t stride = range.primitives.size() / kInterleaveCount;
  for (std::size_t k = 0; k < stride; ++k) {
    for (int part = 0; part < kInterleaveCount; ++part) add_primitive(range.primitives[part * stride + k]);
  }
  std::ranges::for_each(range.primitives.subspan(kInterleaveCount * stride), add_primitive);

  std::optional<SplitPlane> best;
  float best_cost = kInfinity;
  for (int axis = 0; axis < 3; ++axis) {
    if (scale[axis] == 0) continue;
    std::array<float, kMaxBinCount> right_costs;
    Bin left = kEmptyBin, right = kEmptyBin;
    for (int bin = bin_count - 1; bin > 0; --bin) {
      right.add_bin(bins[bin][axis]);
      right_costs[bin] = right.get_cost();
    }
    int best_bin = 0;
    for (int bin = 1; bin < bin_count; ++bin) {
      left.add_bin(bins[bin - 1][axis]);
      const float cost = left.get_cost() + right_costs[bin];
      best_bin = cost < best_cost ? bin : best_bin;
      best_cost = std::min(best_cost, cost);
    }
    if (best_bin > 0) best = {axis, origin[axis] + static_cast<float>(best_bin) / scale[axis]};
  }
  return best;
}

}  // namespace

PrimitiveRange make_primitive_range(std::span<SahPrimitive> primitives) {
  Aabb4 centroids;
  for (const SahPrimitive& primitive : primitives) centroids.add_point(primitive.box.get_centroid());
  return {primitives, centroids};
}

std::optional<SahSplit> split_by_sah(const PrimitiveRange& range) {
  const std::optional<SplitPlane> best = find_best_plane(range);
  if (!best) return std::nullopt;
  // Lomuto's partition has no branch to mispredict.
  const SplitPlane plane = *best;
  const std::span<SahPrimitive> primitives = range.primitives;
  std::size_t left_count = 0;
  for (SahPrimitive& primitive : primitives) {
    const bool is_left = plane.is_left(primitive);
    std::swap(primitive, primitives[left_count]);
    left_count += is_left ? 1 : 0;
  }
  if (left_count == 0 || left_count == primitives.size()) return std::nullopt;
  return SahSplit{
      plane,
      {make_primitive_range(primitives.first(left_count)), make_primitive_range(primitives.subspan(left_count))}};
}

}  // namespace texkiln::rays
