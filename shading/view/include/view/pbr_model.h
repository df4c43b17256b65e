// What the CPU's and the GPU's implementations of Shading::kPbr share.
#pragma once

#include <string>
#include <vector>

#include "texkiln/camera.h"

namespace texkiln {

inline constexpr float kDielectricF0 = 0.04F, kMinRoughness = 0.045F;

/// Least-squares fits to the directional albedo of the GGX lobe with height-correlated masking: for a Fresnel term of
/// 1, and for its factor (1 - v.h)^5. Element 4 i + j multiplies roughness^i (1 - n.v)^(2 j).
using BicubicFit = std::array<float, 16>;
inline constexpr BicubicFit kAlbedoFit = {0.9505F,  0.0433F, 0.4267F,   -0.4224F, 0.6654F,  -0.1072F,
                                          -5.2216F, 3.9151F, -1.8055F,  -2.2359F, 14.7944F, -8.9710F,
                                          0.4842F,  3.1720F, -11.0831F, 6.3493F};
inline constexpr BicubicFit kBiasFit = {0.0012F,  -0.0672F, 0.4766F,   0.8292F,  0.0051F, -0.2689F, 4.1361F, -7.5238F,
                                        -0.0205F, 1.2857F,  -12.5575F, 15.0686F, 0.0147F, -0.9700F, 8.1079F, -8.4689F};

/// The arguments of tk_add_light() in pbr.glsl.
struct ShownLight {
  Vec4 source;  // Relative to Scene::origin.
  Vec3 axis;
  Vec2 cone = {0, 1};
  float inverse_range = 0;
  Vec3 intensity;  // Divided by pi.
  int mask_channel = -1;
};

std::vector<ShownLight> list_shown_lights(const Scene& scene);

/// Returns the camera's right, up and back; the world's axes if it is only a matrix.
std::array<Vec3, 3> get_camera_axes(const Camera& camera);

/// Returns pbr.glsl, with its constants and `lights`.
std::string make_pbr_glsl(const std::vector<ShownLight>& lights);

}  // namespace texkiln
