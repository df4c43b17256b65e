#pragma once

#include <functional>
#include <span>

#include "source_image.h"
#include "textured_surface.h"

namespace texkiln::multiview {

/// What one view shows at one surface point.
struct Observation {
  Vec3 color;
  /// Above 0. Proportional to the view's resolution, and falls to 0 towards ProjectionOptions::max_angle and towards
  /// occlusion boundaries, so that weights are continuous over the surface.
  double quality = 0;
  float clipping_level = 0;  // A channel above this may have been clipped.
};

/// Samples one view at the surface points that it sees.
class ViewSampler {
 public:
  /// Call within run_in_task_arena(). Throws InputError.
  ViewSampler(const TexturedSurface& surface, const SourceView& view, const ProjectionOptions& options,
              const Compute& compute);

  const SourceImage& get_image() const { return image_; }
  std::size_t get_byte_count() const { return clearances_.size() * (sizeof(Vec4) + 3 * sizeof(float)); }

  /// Calls `visit(k, observation)` concurrently, for each visible point k * `stride`.
  void observe_points(std::size_t stride, const std::function<void(std::size_t, const Observation&)>& visit) const;

 private:
  struct Candidate;

  void render_geometry();
  void compute_clearances();
  bool is_discontinuous(int x, int y, int step_x, int step_y) const;
  /// Returns the world size of a pixel that faces the camera.
  double get_pixel_size(double depth) const { return camera_.orthographic ? pixel_size_ : pixel_size_ * depth; }
  Vec2d project_point(Double3 position) const;
  std::optional<Candidate> find_candidate(std::size_t point) const;
  Vec3 filter_footprint(const Candidate& candidate) const;

  const TexturedSurface& surface_;
  const Compute& compute_;
  SourceImage image_;
  Camera camera_;
  double pixel_size_ = 0;  // At a depth of 1.
  double min_cosine_;
  Image depths_;                   // 0 where nothing is drawn.
  Image pieces_;                   // See TexturedSurface::Face::piece.
  std::vector<float> clearances_;  // Per pixel, the distance to one that may mix two surfaces or is masked out.
};

}  // namespace texkiln::multiview
