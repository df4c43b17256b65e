#include "environment_light.h"

#include "texkiln/compute.h"
#include "texkiln/exact_math.h"

namespace texkiln::rays {
namespace {

/// Diffuse lighting cannot resolve more than this, about a third of a degree per cell.
constexpr Size kMaxMapSize = {1024, 512};

/// Inverts sample_unit_circle(). After halving the angle three times, a short arctangent series is sufficient.
float compute_angle_in_turns(float x, float y) {
  if (y == 0) return x < 0 ? 0.5F : 0;
  float tangent = std::abs(y) / (std::sqrt(x * x + y * y) + std::abs(x));
  for (int k = 0; k < 2; ++k) tangent /= 1 + std::sqrt(1 + tangent * tangent);
  const float tt = tangent * tangent, turns = 4 / kPi * tangent * (1 - tt * (1.0F / 3 - tt * (0.2F - tt / 7)));
  const float upper = x < 0 ? 0.5F - turns : turns;
  return y < 0 ? 1 - upper : upper;
}

/// Calls `visit(texel, from, to)` for each texel that overlaps `cell`, with the normalized interval of the overlap.
template <typename Visit>
void for_each_overlap(int cell, int cell_count, int texel_count, const Visit& visit) {
  const double denominator = static_cast<double>(cell_count) * texel_count;
  for (int texel = cell * texel_count / cell_count; texel * cell_count < (cell + 1) * texel_count; ++texel) {
    visit(texel, std::max(cell * texel_count, texel * cell_count) / denominator,
          std::min((cell + 1) * texel_count, (texel + 1) * cell_count) / denominator);
  }
}

Double3 read_radiance(const Image& image, int x, int y) {
  const Vec4 stored = image.texel(x, y);
  const auto channel = [&](float value) -> double {
    if (is_integer(image.format().depth)) return exact::srgb_to_linear(value);
    return value > 0 && value < kInfinity ? value : 0;
  };
  return {channel(stored.x), channel(stored.y), channel(stored.z)};
}

}  // namespace

EnvironmentLight::EnvironmentLight(const Sky& sky, UpAxis up) : color_(sky.color), up_(up) {
  if (!sky.panorama) return;
  const Image& image = *sky.panorama;
  size_ = {std::min(image.width(), kMaxMapSize.width), std::min(image.height(), kMaxMapSize.height)};
  for (int y = 0; y <= size_.height; ++y) row_cosines_.push_back(exact::cos(std::numbers::pi * y / size_.height));
  radiances_.resize(static_cast<std::size_t>(size_.width) * size_.height);
  conditionals_.resize(size_.height);
  // A cell is the mean of its texels weighted by solid angle, so downsampling preserves the power of a small sun.
  parallel_for_each(size_.height, [&](std::size_t row) {
    std::vector<Double3> sums(size_.width);
    for_each_overlap(static_cast<int>(row), size_.height, image.height(), [&](int y, double top, double bottom) {
      const double band = exact::cos(std::numbers::pi * top) - exact::cos(std::numbers::pi * bottom);
      for (int column = 0; column < size_.width; ++column) {
        for_each_overlap(column, size_.width, image.width(), [&](int x, double left, double right) {
          sums[column] = sums[column] + read_radiance(image, x, y) * (band * (right - left));
        });
      }
    });
    const double scale = size_.width / (row_cosines_[row] - row_cosines_[row + 1]);
    for (int column = 0; column < size_.width; ++column) {
      Vec3& cell = radiances_[row * size_.width + column];
      cell = to_float(sums[column] * scale) * color_;
      if (!is_finite(cell)) cell = {};
      conditionals_[row].add_weight(compute_luminance(cell));
    }
  });
  for (int y = 0; y < size_.height; ++y)
    marginal_.add_weight(conditionals_[y].get_total_weight() * (row_cosines_[y] - row_cosines_[y + 1]));
  if (marginal_.get_total_weight() == 0) radiances_.clear(), color_ = {};
}

EnvironmentLight::Sample EnvironmentLight::make_sample(Vec3 direction, int x, int y) const {
  const Vec3 radiance = radiances_[y * size_.width + x];
  return {direction, radiance,
          static_cast<float>(compute_luminance(radiance) / marginal_.get_total_weight() * size_.width / (2 * kPi))};
}

EnvironmentLight::Sample EnvironmentLight::evaluate_map(Vec3 direction) const {
  const Vec3 d = up_ == UpAxis::kY ? direction : Vec3{direction.x, direction.z, -direction.y};
  const auto to_cell = [](float fraction, int count) {
    return fraction > 0 ? std::min<int>(std::min(fraction, 1.0F) * count, count - 1) : 0;
  };
  return make_sample(direction, to_cell(compute_angle_in_turns(-d.x, -d.z), size_.width),
                     to_cell(2 * compute_angle_in_turns(d.y, std::sqrt(d.x * d.x + d.z * d.z)), size_.height));
}

EnvironmentLight::Sample EnvironmentLight::sample_direction(Vec2 u) const {
  const int y = static_cast<int>(marginal_.sample_index(u.x)), x = static_cast<int>(conditionals_[y].sample_index(u.y));
  const double height = row_cosines_[y] + u.x * (row_cosines_[y + 1] - row_cosines_[y]);
  const Vec2 azimuth = sample_unit_circle((x + u.y) / size_.width);
  const double radius = std::sqrt(std::max(0.0, 1 - height * height));
  const Vec3 d = to_float({-azimuth.x * radius, height, -azimuth.y * radius});
  return make_sample(up_ == UpAxis::kY ? d : Vec3{d.x, -d.z, d.y}, x, y);
}

}  // namespace texkiln::rays
