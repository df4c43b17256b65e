#include "dilation_model.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace texkiln::conformance {
namespace {

constexpr std::uint16_t kNeverFilled = std::numeric_limits<std::uint16_t>::max();
static_assert(kMaxSize < kNeverFilled);

}  // namespace

/// Visits in the priority order of dilation, until `visit` returns false.
template <typename Visit>
void DilationModel::for_each_neighbour(Texel texel, const Visit& visit) const {
  static constexpr std::array<Texel, 8> kSteps = {
      {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};
  for (const Texel step : kSteps) {
    Texel next = {texel.x + step.x, texel.y + step.y};
    if (next.x < 0 || next.y < 0 || next.x >= size_.width || next.y >= size_.height) {
      if (!wrap_) continue;
      next = {(next.x + size_.width) % size_.width, (next.y + size_.height) % size_.height};
    }
    if (!visit(next)) return;
  }
}

std::vector<std::uint16_t> DilationModel::compute_fill_passes(std::span<const Duty> duties, Duty min_duty) const {
  std::vector<std::uint16_t> passes(duties.size());
  std::ranges::transform(duties, passes.begin(), [&](Duty duty) { return duty >= min_duty ? 0 : kNeverFilled; });
  std::vector<Texel> frontier, next;
  const auto expand_frontier = [&](Texel from) {
    for_each_neighbour(from, [&](Texel to) {
      if (passes[get_index(to)] == kNeverFilled)
        passes[get_index(to)] = passes[get_index(from)] + 1, next.push_back(to);
      return true;
    });
  };
  const auto is_interior = [&](Texel texel) {
    if (texel.x == 0 || texel.y == 0 || texel.x == size_.width - 1 || texel.y == size_.height - 1) return false;
    const std::uint16_t* const center = &passes[get_index(texel)];
    const auto merge_row = [](const std::uint16_t* row) { return row[-1] | row[0] | row[1]; };
    return (merge_row(center - size_.width) | merge_row(center) | merge_row(center + size_.width)) == 0;
  };
  for (Texel texel; texel.y < size_.height; ++texel.y) {
    for (texel.x = 0; texel.x < size_.width; ++texel.x) {
      if (passes[get_index(texel)] == 0 && !is_interior(texel)) expand_frontier(texel);
    }
  }
  for (int pass = 1; pass < pass_count_ && !next.empty(); ++pass) {
    frontier = std::exchange(next, {});
    std::ranges::for_each(frontier, expand_frontier);
  }
  return passes;
}

DilationModel::DilationModel(Size size, std::span<const Duty> duties, int pass_count, bool wrap)
    : size_(size),
      pass_count_(std::min(pass_count, kMaxSize)),
      wrap_(wrap),
      min_pass_(compute_fill_passes(duties, Duty::kFree)) {
  max_pass_ =
      std::ranges::find(duties, Duty::kFree) == duties.end() ? min_pass_ : compute_fill_passes(duties, Duty::kShared);
}

bool DilationModel::is_valid_copy(const Image& image, Texel texel) const {
  const int first_pass = std::max<int>(min_pass_[get_index(texel)], 1),
            last_pass = std::min<int>(max_pass_[get_index(texel)], pass_count_);
  const TexelFormat format = image.format();
  const auto get_bytes = [&](Texel position) { return image.row(position.y) + position.x * format.bytes(); };
  bool has_source = false;
  for_each_neighbour(texel, [&](Texel from) {
    has_source =
        min_pass_[get_index(from)] < last_pass &&
        std::memcmp(get_bytes(from), get_bytes(texel), format.channels * get_bytes_per_channel(format.depth)) == 0;
    return !has_source && max_pass_[get_index(from)] >= first_pass;
  });
  return has_source;
}

}  // namespace texkiln::conformance
