// Visibility is decided by a ray to the camera, which needs no depth bias. The depth and piece maps only find the
// pixels that must not be filtered together.
#include "view_sampler.h"

#include "runtime/shading_batch.h"
#include "texkiln/exact_math.h"
#include "texkiln/view.h"

namespace texkiln::multiview {
namespace {

constexpr double kMinDepthStep = 1.5;       // In pixel sizes.
constexpr double kFeatherFraction = 0.015;  // Of the image's longer side.
constexpr double kBackFaceQuality = 0.25;
constexpr double kMinFacetCosine = 0.05;
constexpr int kMaxTapsPerAxis = 32;
constexpr float kClippedValue = 0.98F;

Double3 get_row(const Matrix& matrix, int row) { return {matrix(row, 0), matrix(row, 1), matrix(row, 2)}; }

std::vector<std::uint32_t> list_all_parts(const Scene& scene) { return viewed_parts(scene, {}); }

float fetch_clamped(const Image& image, int x, int y) {
  return image.row<float>(std::clamp(y, 0, image.height() - 1))[std::clamp(x, 0, image.width() - 1)];
}

/// Replaces the depth range by one that contains all of the scene in front of the camera.
Camera extend_depth_range(Camera camera, const TexturedSurface& surface) {
  const Double3 center = (to_double(surface.bounds.min) + to_double(surface.bounds.max)) * 0.5;
  Matrix& matrix = camera.clip_from_world;
  if (camera.orthographic) {
    camera.eye = center - camera.forward * surface.diagonal;
    const Double3 row = camera.forward * (matrix(3, 3) / surface.diagonal);
    for (int k = 0; k < 3; ++k) matrix(2, k) = row.*kAxes<Double3>[k];
    matrix(2, 3) = -dot(row, center);
  } else {
    for (int k = 0; k < 4; ++k) matrix(2, k) = matrix(3, k);
    matrix(2, 3) -= 0x1p-19 * surface.diagonal * length(get_row(matrix, 3));
  }
  camera.clip_from_camera.reset();
  camera.camera_from_world.reset();
  return camera;
}

}  // namespace

/// A point that is visible unless its ray is blocked.
struct ViewSampler::Candidate {
  std::size_t point;
  Vec2d pixel;
  float clearance;
  double quality;
  Vec3 ray_origin, ray_direction;
  float ray_length;
};

ViewSampler::ViewSampler(const TexturedSurface& surface, const SourceView& view, const ProjectionOptions& options,
                         const Compute& compute)
    : surface_(surface),
      compute_(compute),
      image_(view, options.is_srgb),
      min_cosine_(exact::cos(options.max_angle * std::numbers::pi / 180)) {
  const Size size = image_.get_size();
  camera_ = make_camera(surface.scene, list_all_parts(surface.scene), to_camera_options(view.camera, size), size);
  const Matrix& matrix = camera_.clip_from_world;
  const double w = camera_.orthographic ? matrix(3, 3) : length(get_row(matrix, 3));
  const double area_scale = std::abs(dot(cross(get_row(matrix, 0), get_row(matrix, 1)), camera_.forward));
  pixel_size_ = 2 * w / std::sqrt(area_scale * size.width * size.height);
  if (!(pixel_size_ > 0 && std::isfinite(pixel_size_))) throw InputError("the matrix of its camera is singular.");
  camera_ = extend_depth_range(camera_, surface);
  render_geometry();
  compute_clearances();
}

void ViewSampler::render_geometry() {
  const auto shade_piece = [this](ShadingBatch& batch, Depth /*depth*/) {
    return Channels{batch.compute_flat_attribute(
        [this](std::uint32_t triangle) { return static_cast<float>(surface_.faces[triangle].piece); })};
  };
  const Map piece_map = {.name = "piece", .channels = 1, .shade = shade_piece};
  const ViewOptions options = {.size = image_.get_size(),
                               .alpha_test = false,
                               .map = &piece_map,
                               .depth = Depth::kFloat,
                               .depth_output = DepthOutput::kDistance};
  Compute silent = compute_;
  silent.progress = nullptr;
  View frame;
  make_cpu_viewer(surface_.scene, options, silent)->draw({list_all_parts(surface_.scene), camera_}, frame);
  depths_ = std::move(frame.depth);
  pieces_ = std::move(frame.color);
}

bool ViewSampler::is_discontinuous(int x, int y, int step_x, int step_y) const {
  // Pieces that touch or intersect have no step in depth.
  if (fetch_clamped(pieces_, x + step_x, y + step_y) != fetch_clamped(pieces_, x, y)) return true;
  // On a continuous surface, the step to the next pixel is between the steps before and after it, even at a crease.
  std::array<float, 4> depths{};
  for (int k = 0; k < 4; ++k) depths[k] = fetch_clamped(depths_, x + (k - 1) * step_x, y + (k - 1) * step_y);
  if (depths[2] <= 0) return true;
  const float step = depths[2] - depths[1];
  const float before = depths[0] > 0 ? depths[1] - depths[0] : 0, after = depths[3] > 0 ? depths[3] - depths[2] : 0;
  return std::max(step - std::max(before, after), std::min(before, after) - step) >
         kMinDepthStep * get_pixel_size(depths[1]);
}

void ViewSampler::compute_clearances() {
  const auto [width, height] = image_.get_size();
  clearances_.resize(static_cast<std::size_t>(width) * height);
  parallel_for_ranges(height, 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < width; ++x) {
        const bool is_boundary = fetch_clamped(depths_, x, y) <= 0 || image_.fetch_pixel(x, y).w < 0.5F ||
                                 is_discontinuous(x, y, 1, 0) || is_discontinuous(x, y, -1, 0) ||
                                 is_discontinuous(x, y, 0, 1) || is_discontinuous(x, y, 0, -1);
        clearances_[y * width + x] = is_boundary ? 0 : std::min({x + 1, y + 1, width - x, height - y});
      }
    }
  });
  // A chamfer distance transform: one pass down, and one up. The image's border is at most 1 already.
  for (const int sign : {1, -1}) {
    for (int row = 1; row < height - 1; ++row) {
      float* const values = &clearances_[(sign > 0 ? row : height - 1 - row) * width];
      const float* const previous = values - sign * width;
      for (int x = sign > 0 ? 1 : width - 2; x > 0 && x < width - 1; x += sign) {
        values[x] = std::min({values[x], std::min(values[x - sign], previous[x]) + 1,
                              std::min(previous[x - 1], previous[x + 1]) + std::numbers::sqrt2_v<float>});
      }
    }
  }
}

Vec2d ViewSampler::project_point(Double3 position) const {
  const Matrix& matrix = camera_.clip_from_world;
  const auto get_clip = [&](int row) { return dot(get_row(matrix, row), position) + matrix(row, 3); };
  const double scale = 0.5 / get_clip(3);
  return {(0.5 + get_clip(0) * scale) * depths_.width(), (0.5 - get_clip(1) * scale) * depths_.height()};
}

std::optional<ViewSampler::Candidate> ViewSampler::find_candidate(std::size_t point) const {
  const Double3 position = to_double(surface_.positions[point]);
  const double depth = dot(position - camera_.eye, camera_.forward);
  const Vec2d pixel = project_point(position);
  const auto [width, height] = depths_.size();
  if (!(depth > 0 && pixel.x >= 0 && pixel.x < width && pixel.y >= 0 && pixel.y < height)) return std::nullopt;
  const int x = static_cast<int>(pixel.x), y = static_cast<int>(pixel.y);
  const float clearance = clearances_[y * width + x];
  const double pixel_size = get_pixel_size(depth),
               depth_error = std::abs(depth - fetch_clamped(depths_, x, y)) / pixel_size;
  if (clearance == 0 || depth_error > kMinDepthStep + 1 / kMinFacetCosine ||
      fetch_clamped(pieces_, x, y) != static_cast<float>(surface_.get_face(point).piece))
    return std::nullopt;

  const rays::Facet& facet = surface_.get_face(point).facet;
  const Vec3 direction = to_float(camera_.orthographic ? camera_.forward * -1 : normalize(camera_.eye - position));
  const float facet_cosine = rays::dot(facet.normal, direction), side = facet_cosine < 0 ? -1 : 1;
  const double cosine = side * rays::dot(surface_.interpolate_normal(point), direction);
  if (side * facet_cosine < kMinFacetCosine || !(cosine > min_cosine_) ||
      depth_error > kMinDepthStep + 1 / (side * facet_cosine))
    return std::nullopt;

  const double feather = std::min(1.0, clearance / (kFeatherFraction * std::max(width, height)));
  const double quality = surface_.diagonal / (1024 * pixel_size) * (cosine - min_cosine_) / (1 - min_cosine_) *
                         feather * (side < 0 ? kBackFaceQuality : 1);
  const SurfaceTexel& texel = surface_.page.texels[point];
  const Mesh& mesh = surface_.scene.mesh;
  const Vec3 origin = facet.get_ray_origin(rays::gather_corners(mesh.positions, mesh.triangles[texel.triangle]),
                                           texel.barycentrics, side);
  const float ray_length = camera_.orthographic ? rays::kInfinity : static_cast<float>(length(camera_.eye - position));
  return Candidate{point, pixel, clearance, quality, origin, direction, ray_length};
}

Vec3 ViewSampler::filter_footprint(const Candidate& candidate) const {
  if (candidate.clearance < 2) return image_.sample_bilinear(candidate.pixel);
  const TexturedSurface::Face& face = surface_.get_face(candidate.point);
  const Double3 position = to_double(surface_.positions[candidate.point]);
  // Returns the step between taps along one side of the texel, and their count. Each tap is a pixel wide already.
  const auto divide_side = [&](Vec3 texel_side) {
    const Vec2d side = project_point(position + to_double(texel_side)) - candidate.pixel;
    const double side_length = std::sqrt(dot(side, side));
    if (!(side_length > 2 && std::isfinite(side_length))) return std::pair(Vec2d{}, 1);
    const double extent = std::min(side_length - 2, candidate.clearance - 1.0);
    const int count = std::min(2 + static_cast<int>(extent), kMaxTapsPerAxis);
    return std::pair(side * (extent / side_length / (count - 1)), count);
  };
  const auto [step_x, count_x] = divide_side(face.texel_x);
  const auto [step_y, count_y] = divide_side(face.texel_y);
  const int tap_count = count_x * count_y;
  Vec3 sum;
  for (int tap = 0; tap < tap_count; ++tap) {
    const int row = tap / count_x, column = tap % count_x;
    const Vec2d pixel =
        candidate.pixel + step_x * (column - (count_x - 1) / 2.0) + step_y * (row - (count_y - 1) / 2.0);
    sum += tap_count <= 4 ? image_.sample_bicubic(pixel) : image_.sample_bilinear(pixel);
  }
  return sum / static_cast<float>(tap_count);
}

void ViewSampler::observe_points(std::size_t stride,
                                 const std::function<void(std::size_t, const Observation&)>& visit) const {
  using rays::kPacketWidth, rays::kStreamRays;
  const float clipping_level = is_integer(image_.get_stored_depth()) ? kClippedValue : rays::kInfinity;
  const std::size_t count = (surface_.get_point_count() + stride - 1) / stride;
  parallel_for_ranges(count, kTileTexels, [&](std::size_t begin, std::size_t end) {
    compute_.throw_if_cancelled();
    std::vector<Candidate> candidates;
    for (std::size_t k = begin; k < end; ++k) {
      if (const std::optional<Candidate> candidate = find_candidate(k * stride)) candidates.push_back(*candidate);
    }
    for (const auto batch : candidates | std::views::chunk(kStreamRays)) {
      rays::PerPacket<rays::RayPacket> packets;
      rays::PerPacket<const rays::RayPacket*> stream{};
      for (const auto [ray, candidate] : std::views::enumerate(batch)) {
        rays::RayPacket& packet = packets[ray / kPacketWidth];
        packet.set_ray(ray % kPacketWidth, candidate.ray_origin, candidate.ray_direction, candidate.ray_length);
        packet.lanes |= 1U << (ray % kPacketWidth);
        stream[ray / kPacketWidth] = &packet;
      }
      const std::size_t packet_count = (batch.size() + kPacketWidth - 1) / kPacketWidth;
      const rays::PerPacket<LaneMask> blocked =
          rays::trace_stream(surface_.bvh, std::span(stream).first(packet_count), {}, nullptr, compute_.simd);
      for (const auto [ray, candidate] : std::views::enumerate(batch)) {
        if ((blocked[ray / kPacketWidth] >> (ray % kPacketWidth) & 1) != 0) continue;
        const Vec3 color = filter_footprint(candidate);
        visit(candidate.point / stride, {color, candidate.quality, clipping_level});
      }
    }
  });
}

}  // namespace texkiln::multiview
