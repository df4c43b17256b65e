// Custom maps, shaded by a C++ kernel that the caller supplies.
#pragma once

#include <functional>
#include <string>

#include "texkiln/maps.h"
#include "texkiln/raster_types.h"
#include "texkiln/tile.h"

namespace TEXKILN_API texkiln {

/// Points to shade, in structure-of-arrays layout. Every array has count() floats, a multiple of 16, and is aligned to
/// 64 bytes, so a SIMD loop needs no remainder handling. Inactive lanes hold arbitrary values, including NaN, and their
/// outputs are ignored. Inputs are interpolated lazily.
class KernelBatch {
 public:
  KernelBatch(ShadingBatch& batch, int channel_count);

  int count() const;
  Channels position(Derivative derivative = Derivative::kNone);
  /// Returns the interpolated normals, which are not normalized.
  Channels normal(Derivative derivative = Derivative::kNone);
  /// Returns zeros if the mesh lacks `uv_set`.
  Channels uv(int uv_set = 0, Derivative derivative = Derivative::kNone);
  Channels color();
  Texel texel(int lane) const;

  /// Returns the array for the linear values of `channel`. The kernel must write each of the map's channels.
  float* output(int channel) const { return outputs_.at(channel); }

 private:
  ShadingBatch& batch_;
  std::array<float*, 4> outputs_{};
};

/// Returns a map shaded by `kernel`, which is called concurrently. `channel_count` is 1 (MapKind::kData only), 3 or 4.
/// The scene must have normals, and the map must outlive the bake. Throws InputError.
Map kernel_map(std::string name, int channel_count, MapKind kind, std::function<void(KernelBatch&)> kernel);

}  // namespace TEXKILN_API texkiln
