// Filtered importance sampling, after Krivanek and Colbert, "Real-time Shading with Filtered Importance Sampling"
// (2008), with the view along the normal.
#include "cube_map.h"

#include "raytrace/ray_sampler.h"
#include "texkiln/bake_probes.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using namespace rays;

constexpr int kSampleCount = 512;

Image make_cube(int size, const std::function<Vec3(int x, int y)>& get_texel) {
  Image cube({size, kCubeFaceCount * size}, {3, Depth::kFloat});
  parallel_for_each(cube.height(), [&](int y) {
    for (int x = 0; x < size; ++x) {
      const auto [r, g, b] = get_texel(x, y);
      cube.row<Vec4>(y)[x] = {r, g, b, 1};
    }
  });
  return cube;
}

Vec3 fetch_texel(const Image& cube, int x, int y) { return to_rgb(cube.row<Vec4>(y)[x]); }

Vec3 sample_cube(const Image& cube, Vec3 direction) {
  const CubeFace& face =
      *std::ranges::max_element(kCubeFaces, {}, [&](const CubeFace& f) { return dot(f.forward, direction); });
  const int size = cube.width(), top = static_cast<int>(&face - kCubeFaces.data()) * size;
  const auto project = [&](Vec3 axis) {
    return std::clamp((dot(direction, axis) / dot(direction, face.forward) + 1) * size / 2 - 0.5F, 0.0F, size - 1.0F);
  };
  const float u = project(face.right), v = project(face.down);
  const int x = static_cast<int>(u), y = static_cast<int>(v);
  const auto sample_row = [&](int row) {
    return fetch_texel(cube, x, top + row) * (1 - (u - x)) +
           fetch_texel(cube, std::min(x + 1, size - 1), top + row) * (u - x);
  };
  return sample_row(y) * (1 - (v - y)) + sample_row(std::min(y + 1, size - 1)) * (v - y);
}

struct LobeSample {
  Vec3 direction;  // Around +Z.
  const Image* level;
};

/// Each sample reads the level whose texels have about the solid angle that it stands for.
std::vector<LobeSample> sample_lobe(float roughness, std::span<const Image* const> levels) {
  const float alpha_sq = square(square(roughness));
  const FibonacciLattice lattice(kSampleCount, 1U << 31, 0);
  std::vector<LobeSample> samples;
  for (int k = 0; k < kSampleCount; ++k) {
    const Vec2 u = lattice[k], azimuth = sample_unit_circle(u.y);
    const float half_cosine_sq = (1 - u.x) / (1 + (alpha_sq - 1) * u.x), cosine = 2 * half_cosine_sq - 1;
    if (cosine <= 0) continue;
    const float pdf = alpha_sq / (4 * kPi * square(1 + (alpha_sq - 1) * half_cosine_sq)),
                sine = std::sqrt(1 - square(cosine));
    const auto level = std::ranges::find_if(levels, [&](const Image* image) {
      return image->width() <= 4 || 4 * kPi / (image->width() * image->height()) >= 1 / (kSampleCount * pdf);
    });
    samples.push_back({{azimuth.x * sine, azimuth.y * sine, cosine}, *level});
  }
  return samples;
}

std::vector<Image> convolve_levels(const Image& cube, const Compute& compute) {
  std::deque<Image> means;
  std::vector<const Image*> levels = {&cube};
  while (levels.back()->width() > 1) {
    const Image& finer = *levels.back();
    levels.push_back(&means.emplace_back(make_cube(finer.width() / 2, [&](int x, int y) {
      Vec3 sum;
      for (int k = 0; k < 4; ++k) sum += fetch_texel(finer, 2 * x + k % 2, 2 * y + k / 2);
      return sum / 4;
    })));
  }
  std::vector<Image> result;
  for (std::size_t level = 1; level < levels.size(); ++level) {
    compute.throw_if_cancelled();
    const std::vector<LobeSample> samples = sample_lobe(static_cast<float>(level) / means.size(), levels);
    const int size = levels[level]->width();
    result.push_back(make_cube(size, [&](int x, int y) {
      const Vec3 normal = get_cube_direction(size, x, y);
      Vec3 sum;
      float weight = 0;
      for (const LobeSample& sample : samples) {
        sum += sample_cube(*sample.level, local_to_world(normal, sample.direction)) * sample.direction.z;
        weight += sample.direction.z;
      }
      return sum / weight;
    }));
  }
  return result;
}

}  // namespace

std::vector<Image> prefilter_cube_map(const Image& cube, const Compute& compute) {
  if (!std::has_single_bit<unsigned>(cube.width()) || cube.height() != kCubeFaceCount * cube.width() ||
      cube.format() != TexelFormat{3, Depth::kFloat})
    throw InputError("a cube map must be float RGB, a power of 2 wide, and 6 times as high.");
  std::vector<Image> levels;
  run_in_task_arena(compute, [&] { levels = convolve_levels(cube, compute); });
  return levels;
}

}  // namespace texkiln
