// 2D cases are specified in clip space on the subpixel grid, so that an engine's vertex transform adds no rounding.
#include "texkiln/rasterizer_cases.h"

#include <algorithm>
#include <random>

#include "rasterizer/snap.h"
#include "runtime/check_inputs.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr int kMinImageSize = 16;
constexpr std::int64_t kPixel = kSubpixels, kHalfPixel = kSubpixels / 2;

SubpixelPoint operator+(SubpixelPoint p, SubpixelPoint q) { return {p.x + q.x, p.y + q.y}; }

/// Builds one case. Random numbers are drawn in separate statements or in braces, whose order the language fixes.
class CaseBuilder {
 public:
  CaseBuilder(std::uint64_t seed, Size size)
      : width(size.width * kPixel), height(size.height * kPixel), engine_(seed) {}

  /// Returns a value in [low, high]. Avoids the standard distributions, which differ between libraries.
  std::int64_t random_int(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % (high - low + 1));
  }
  /// Returns a multiple of 1/64 in [low, high].
  float random_float(int low, int high) { return static_cast<float>(random_int(64 * low, 64 * high)) / 64; }
  SubpixelPoint random_offset(std::int64_t extent) {
    return {random_int(-extent, extent), random_int(-extent, extent)};
  }
  SubpixelPoint random_point() { return {random_int(0, width), random_int(0, height)}; }
  SubpixelPoint random_pixel_center() {
    return {random_int(1, width / kPixel - 2) * kPixel + kHalfPixel,
            random_int(1, height / kPixel - 2) * kPixel + kHalfPixel};
  }

  std::uint32_t add_vertex(Vec3 position) {
    Mesh& mesh = result.scene.mesh;
    const auto channel = [&] { return static_cast<float>(random_int(1, 16)) / 16; };
    mesh.positions.push_back(position);
    mesh.colors.push_back({channel(), channel(), channel(), 1});
    return mesh.positions.size() - 1;
  }
  std::uint32_t add_vertex(SubpixelPoint p, float z = 0) {
    return add_vertex(to_float({static_cast<double>(2 * p.x - width) / static_cast<double>(width),
                                static_cast<double>(height - 2 * p.y) / static_cast<double>(height), z}));
  }

  /// Adds a triangle with random winding.
  void add_triangle(Triangle corners) {
    if (random_int(0, 1) == 0) std::swap(corners[1], corners[2]);
    result.scene.mesh.triangles.push_back(corners);
  }

  /// Adds a grid of cells, each split along a random diagonal. `add_grid_vertex(column, row)` adds one vertex.
  template <typename AddVertex>
  void add_grid(std::uint32_t columns, std::uint32_t rows, const AddVertex& add_grid_vertex) {
    const std::uint32_t first = result.scene.mesh.positions.size();
    for (std::uint32_t k = 0; k < (columns + 1) * (rows + 1); ++k)
      add_grid_vertex(static_cast<int>(k % (columns + 1)), static_cast<int>(k / (columns + 1)));
    for (std::uint32_t k = 0; k < columns * rows; ++k) {
      const std::uint32_t a = first + k + k / columns, b = a + 1, d = a + columns + 1, c = d + 1;
      const bool main_diagonal = random_int(0, 1) == 0;
      add_triangle({a, b, main_diagonal ? c : d});
      add_triangle({main_diagonal ? a : b, c, d});
    }
  }

  /// Sets a camera at the origin, looking down -Z, with a vertical FOV of 90 degrees and a depth range of 1 to 65.
  void use_perspective() {
    const double inverse_aspect = static_cast<float>(height) / static_cast<float>(width);
    result.clip_from_world = {{inverse_aspect, 0, 0, 0, 0, 1, 0, 0, 0, 0, -66.0 / 64, -1, 0, 0, -130.0 / 64, 0}};
  }

  const std::int64_t width, height;  // In subpixels.
  RasterizerCase result;

 private:
  std::mt19937_64 engine_;
};

void build_slivers(CaseBuilder& builder) {
  const auto clamp_to_image = [&](SubpixelPoint p) {
    return SubpixelPoint{std::clamp<std::int64_t>(p.x, 0, builder.width),
                         std::clamp<std::int64_t>(p.y, 0, builder.height)};
  };
  for (int k = 0; k < 180; ++k) {
    const SubpixelPoint from = builder.random_pixel_center();
    SubpixelPoint to = builder.random_point();
    if (k % 10 == 0) to.x = from.x;
    if (k % 10 == 1) to.y = from.y;
    builder.add_triangle({builder.add_vertex(from), builder.add_vertex(to),
                          builder.add_vertex(clamp_to_image(to + builder.random_offset(1 << k % 9)))});
  }
}

// Vertices are jittered by less than a quarter of a cell, so no triangles overlap.
void build_ties(CaseBuilder& builder) {
  const auto count_cells = [](std::int64_t size) { return std::clamp<std::int64_t>(size / kPixel / 8, 1, 32); };
  const std::int64_t columns = count_cells(builder.width), rows = count_cells(builder.height);
  const auto coordinate = [&](int k, std::int64_t count, std::int64_t size) {
    return (1 + k * (size / kPixel - 3) / count + builder.random_int(-1, 1)) * kPixel + kHalfPixel;
  };
  builder.add_grid(columns, rows, [&](int column, int row) {
    builder.add_vertex(
        SubpixelPoint{coordinate(column, columns, builder.width), coordinate(row, rows, builder.height)});
  });
}

void build_fans(CaseBuilder& builder) {
  const SubpixelPoint half = {builder.width / 6 - kPixel, builder.height / 6 - kPixel};
  for (int fan = 0; fan < 9; ++fan) {
    const SubpixelPoint center = {builder.width * (2 * (fan % 3) + 1) / 6, builder.height * (2 * (fan / 3) + 1) / 6};
    const SubpixelPoint corner = {center.x / kPixel * kPixel, center.y / kPixel * kPixel};
    const std::array<SubpixelPoint, 3> offsets = {{{kHalfPixel, kHalfPixel}, {}, builder.random_offset(kHalfPixel)}};
    const std::uint32_t center_vertex = builder.add_vertex(corner + offsets[fan % 3]);
    // The outer vertices lie on a rectangle, generated side by side.
    const int steps = 4 << 2 * (fan / 3), edge_count = 4 * steps;
    for (int k = 0; k < edge_count; ++k) {
      const int along = 2 * (k % steps) - steps;
      const std::array<SubpixelPoint, 4> sides = {{{along, -steps}, {steps, along}, {-along, steps}, {-steps, -along}}};
      builder.add_vertex(center +
                         SubpixelPoint{sides[k / steps].x * half.x / steps, sides[k / steps].y * half.y / steps});
    }
    for (int k = 0; k < edge_count; ++k)
      builder.add_triangle({center_vertex, center_vertex + 1 + k, center_vertex + 1 + (k + 1) % edge_count});
  }
}

void build_tiny(CaseBuilder& builder) {
  for (int k = 0; k < 2000; ++k) {
    const SubpixelPoint center = builder.random_pixel_center();
    const auto add_nearby = [&] { return builder.add_vertex(center + builder.random_offset(1 << k % 9)); };
    const std::uint32_t first = k % 7 == 0 ? builder.add_vertex(center) : add_nearby();
    builder.add_triangle({first, add_nearby(), k % 50 == 0 ? first : add_nearby()});
  }
}

// Each triangle has its apex in the viewport, and a distinct depth.
void build_huge(CaseBuilder& builder) {
  constexpr int kWedges = 24;
  const std::int64_t side = std::max(builder.width, builder.height);
  for (int k = 0; k < kWedges; ++k) {
    const float z = static_cast<float>(k * 7 % kWedges) / 32;
    const std::int64_t extent = side << (1 + k / 2);
    const SubpixelPoint apex = builder.random_point(), base = apex + builder.random_offset(extent);
    builder.add_triangle({builder.add_vertex(apex, z), builder.add_vertex(base, z),
                          builder.add_vertex(base + builder.random_offset(extent / 2), z)});
  }
  const std::int64_t far = 256 * side;
  builder.add_triangle({builder.add_vertex(SubpixelPoint{-far, -far}, 0.875F),
                        builder.add_vertex(SubpixelPoint{3 * far, -far}, 0.875F),
                        builder.add_vertex(SubpixelPoint{-far, 3 * far}, 0.875F)});
}

void build_depth_ties(CaseBuilder& builder) {
  for (int k = 0; k < 24; ++k) {
    const float depth = static_cast<float>(builder.random_int(-1, 1)) / 4;
    const auto corner = [&] {
      const SubpixelPoint position = builder.random_point();
      return builder.add_vertex(position, k % 3 == 0 ? static_cast<float>(builder.random_int(-48, 48)) / 64 : depth);
    };
    builder.add_triangle({corner(), corner(), corner()});
    std::vector<Triangle>& triangles = builder.result.scene.mesh.triangles;
    if (k % 2 == 0) triangles.push_back(triangles.back());
  }
}

void build_culling(CaseBuilder& builder) {
  builder.result.cull = true;
  build_ties(builder);
}

// A floor and a ceiling run from behind the eye to beyond the far plane.
void build_near_plane(CaseBuilder& builder) {
  builder.use_perspective();
  for (const float height : {-0.5F, 0.75F}) {
    builder.add_grid(8, 9, [&](int column, int row) {
      constexpr std::array<float, 10> kRows = {4, 1, -0.5F, -1.5F, -3, -6, -12, -24, -48, -96};
      const float x =
          static_cast<float>(column - 4) * (1 - std::min(kRows[row], 0.0F)) + builder.random_float(-1, 1) / 8;
      builder.add_vertex(Vec3{x, height, kRows[row] + builder.random_float(-1, 1) / 8});
    });
  }
  for (int k = 0; k < 12; ++k) {
    const auto add_at = [&](float z) {
      return builder.add_vertex(Vec3{builder.random_float(-2, 2), builder.random_float(-1, 1) / 2, z});
    };
    // One corner on the near plane, in the eye's plane, or behind the eye.
    builder.add_triangle(
        {add_at(static_cast<float>(k % 3 - 1)), add_at(k % 2 == 0 ? -0.5F : -4), add_at(builder.random_float(-8, -2))});
  }
}

void build_perspective(CaseBuilder& builder) {
  builder.use_perspective();
  for (int k = 0; k < 24; ++k) {
    const auto add_at = [&](float distance) {
      return builder.add_vertex(Vec3{builder.random_float(-1, 1) * distance * 0.875F,
                                     builder.random_float(-1, 1) * distance * 0.875F, -distance});
    };
    builder.add_triangle({add_at(builder.random_float(2, 3)), add_at(builder.random_float(2, 60)),
                          add_at(builder.random_float(40, 60))});
  }
}

struct CaseDefinition {
  const char *name, *description;
  void (*build)(CaseBuilder&);
};

constexpr std::array kCaseDefinitions = {
    CaseDefinition{"slivers", "long triangles, from a 256th of a pixel to a pixel wide", build_slivers},
    CaseDefinition{"ties", "a sheet whose vertices and edges lie on pixel centres", build_ties},
    CaseDefinition{"fans", "up to 256 triangles that meet at a pixel's centre, at its corner, or elsewhere",
                   build_fans},
    CaseDefinition{"tiny", "triangles smaller than a pixel, some with no area", build_tiny},
    CaseDefinition{"huge", "triangles that reach up to 4096 image sizes beyond the image", build_huge},
    CaseDefinition{"depth-ties", "triangles that are drawn twice, lie in one plane, or pass through each other",
                   build_depth_ties},
    CaseDefinition{"culling", "a sheet of mixed winding, with back faces dropped", build_culling},
    CaseDefinition{"near-plane", "triangles cut by the near and far planes, with vertices beside and behind the eye",
                   build_near_plane},
    CaseDefinition{"perspective", "triangles whose far corner is up to 30 times as far as the near one",
                   build_perspective},
};

}  // namespace

std::vector<RasterizerCase> make_rasterizer_cases(std::uint64_t seed, Size size) {
  check_image_size(size);
  if (std::min(size.width, size.height) < kMinImageSize) {
    throw InputError("--size {}x{}: the cases need at least {} pixels a side.", size.width, size.height, kMinImageSize);
  }
  std::mt19937_64 seeds(seed);
  std::vector<RasterizerCase> cases;
  for (const CaseDefinition& definition : kCaseDefinitions) {
    CaseBuilder builder(seeds(), size);
    definition.build(builder);
    RasterizerCase& hard_case = cases.emplace_back(std::move(builder.result));
    Scene& scene = hard_case.scene;
    scene.name = hard_case.name = definition.name;
    hard_case.description = definition.description;
    scene.parts.push_back({.triangle_count = static_cast<std::uint32_t>(scene.mesh.triangles.size())});
    scene.objects.push_back({definition.name});
    scene.materials.emplace_back();
  }
  return cases;
}

}  // namespace texkiln
