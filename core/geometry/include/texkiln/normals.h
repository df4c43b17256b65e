#pragma once

#include <cstdint>
#include <string>

#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

struct NormalOptions {
  enum class Mode : std::uint8_t {
    kAuto,  // Uses imported normals; generates missing ones according to Scene::missing_normals.
    kSmooth,
    kFlat,
    kCrease,
  };
  Mode mode = Mode::kAuto;
  double crease_degrees = 60;  // Edges with a greater angle between face normals are hard. Also kAuto's fallback.
};

/// Where a scene's normals come from.
struct NormalSource {
  enum class Imported : std::uint8_t { kNone, kSome, kAllNonzero, kAll };
  enum class Method : std::uint8_t { kNone, kSmooth, kFlat, kCrease, kSmoothingGroups };
  Imported imported = Imported::kNone;
  Method method = Method::kNone;  // For the normals that are not imported.
  double crease_degrees = 0;

  /// Whether the normals of whole submeshes were generated with `crease_degrees`.
  bool uses_crease_angle() const { return method == Method::kCrease && imported != Imported::kAllNonzero; }
};

/// Gives every submesh vertex normals, splitting vertices at hard edges. Preserves the triangle order.
NormalSource generate_normals(Scene& scene, const NormalOptions& options = {});

/// Returns, for example, "the file's", "flat" or "smoothing groups".
std::string describe_normals(const NormalSource& source);

/// Calls generate_normals(), and describes the result.
std::string set_normals(Scene& scene, const NormalOptions& options = {});

}  // namespace TEXKILN_API texkiln
