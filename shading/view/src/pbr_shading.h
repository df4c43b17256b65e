#pragma once

#include "runtime/shading_batch.h"
#include "texkiln/camera.h"
#include "view/pbr_model.h"

namespace texkiln {

/// The channels that shade_pbr() reads. Those of baked light may be null.
struct PbrInputs {
  Channels base_color{}, normal{};  // `normal` has the normal map applied, and any length.
  const float *metallic, *roughness, *transmission, *occlusion;
  const float* side;  // 1 on a front face, and -1 on a back face.
  Channels light{}, light_direction{}, shadow_mask{};
  SphericalHarmonics probe;  // See to_light_polynomial(). It applies without `light`.
};

struct PbrResult {
  std::array<float*, 3> color;
  Channels transmittance;
  const float* roughness;  // Widened where the normal changes quickly.
};

PbrResult shade_pbr(ShadingBatch& batch, const PbrInputs& inputs, const Camera& camera,
                    std::span<const ShownLight> lights);

}  // namespace texkiln
