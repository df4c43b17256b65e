#pragma once

#include "light_bvh.h"
#include "light_tracer.h"
#include "triangle_subdivision.h"

namespace texkiln::rays {

/// Triangles that next-event estimation samples: pieces of emissive faces, or bright cells of the radiance cache.
class AreaLights {
 public:
  struct Piece {
    Subtriangle triangle;
    Vec3 radiance;           // The mean, if it is textured.
    float side = 1;          // 1 emits from the front, -1 from the back, and 0 from both.
    float min_distance = 0;  // It does not light closer points.
    float area = 0;
  };
  struct Sample {
    const Piece* piece;
    Vec2 barycentrics;  // Of the face.
    Vec3 point;         // Offset towards the receiver.
    Vec3 direction;
    float pdf;  // With respect to solid angle.
  };

  AreaLights() = default;
  AreaLights(const RayTracingScene& scene, std::vector<Piece> pieces);

  bool is_empty() const { return pieces_.empty(); }
  const LightBvh& get_bvh() const { return bvh_; }
  const Piece& get_piece(std::uint32_t index) const { return pieces_[index]; }
  /// Samples a point that emits towards `position`. `sampler` is of get_bvh().
  std::optional<Sample> sample_point(LightBvh::Sampler& sampler, Vec3 position, Vec2 u) const;
  /// Returns the pdf of sample_point() for a point of `piece` at `distance` along `direction`.
  float compute_pdf(const ReceiverBounds& receiver, std::uint32_t piece, Vec3 direction, float distance) const;

 private:
  const RayTracingScene* scene_ = nullptr;
  std::vector<Piece> pieces_;
  LightBvh bvh_;
};

/// The emissive faces of a scene, subdivided until the radiance of each piece is nearly uniform.
struct EmissiveSurfaces {
  AreaLights lights;
  SubdivisionForest pieces;  // By face. Black regions have no piece.

  /// Throws InputError.
  explicit EmissiveSurfaces(RayTracingScene& scene);

  /// The emission of an unlit material is only a fallback for viewers that lack the extension.
  static bool is_emissive(const Material& material) {
    return !material.unlit && compute_luminance(material.emissive) > 0;
  }
};

}  // namespace texkiln::rays
