#include "view/pbr_model.h"

#include <numbers>

#include "base/text.h"
#include "embedded_glsl.h"
#include "scene/directional_light.h"
#include "texkiln/exact_math.h"

namespace texkiln {

std::vector<ShownLight> list_shown_lights(const Scene& scene) {
  std::vector<ShownLight> lights;
  for (const SceneLight& light : scene.lights) {
    const bool is_sun = light.kind == SceneLight::Kind::kSun;
    const Double3 axis = normalize(to_double(light.direction));
    const Vec3 source = to_float(
        is_sun ? axis * -1 : to_double(light.position) - to_double(scene.origin) + to_double(light.position_residual));
    if (!light.is_shown || !is_finite(source) || !is_finite(light.intensity)) continue;
    ShownLight& shown =
        lights.emplace_back(ShownLight{.source = {source.x, source.y, source.z, is_sun ? 0.0F : 1.0F},
                                       .axis = to_float(axis),
                                       .inverse_range = light.range && !is_sun ? 1 / std::max(*light.range, 1e-15F) : 0,
                                       .intensity = to_float(to_double(light.intensity) * std::numbers::inv_pi),
                                       .mask_channel = light.mask_channel});
    if (light.kind != SceneLight::Kind::kSpot) continue;
    const double outer = exact::cos(light.outer_cone),
                 scale = 1 / std::max(0.001, exact::cos(light.inner_cone) - outer);
    shown.cone = {static_cast<float>(scale), static_cast<float>(-outer * scale)};
  }
  return lights;
}

std::array<Vec3, 3> get_camera_axes(const Camera& camera) {
  const Matrix matrix = camera.camera_from_world.value_or(Matrix{});
  const auto get_row = [&](int row) { return to_float({matrix(row, 0), matrix(row, 1), matrix(row, 2)}); };
  return {get_row(0), get_row(1), get_row(2)};
}

std::string make_pbr_glsl(const std::vector<ShownLight>& lights) {
  std::string text = format_text(
      "const float TK_DIELECTRIC_F0 = {}, TK_MIN_ROUGHNESS = {}, TK_MIN_DIRECTION_COSINE = {};\n"
      "const mat4 TK_ALBEDO_FIT = mat4({}), TK_BIAS_FIT = mat4({});\n{}"
      "vec3 tk_add_scene_lights(tk_Surface surface, tk_Reflectance reflectance) {{\n  vec3 sum = vec3(0.0);\n",
      kDielectricF0, kMinRoughness, kMinDirectionCosine, join_text(kAlbedoFit, ","), join_text(kBiasFit, ","),
      source::pbr_glsl);
  for (const auto& [source, axis, cone, inverse_range, intensity, mask_channel] : lights) {
    text += format_text(
        "  sum += tk_add_light(surface, reflectance, vec4({:e}, {:e}, {:e}, {:e}), vec3({:e}, {:e}, {:e}), "
        "vec2({:e}, {:e}), {:e}, vec3({:e}, {:e}, {:e}), {});\n",
        source.x, source.y, source.z, source.w, axis.x, axis.y, axis.z, cone.x, cone.y, inverse_range, intensity.x,
        intensity.y, intensity.z, mask_channel);
  }
  return text + "  return sum;\n}\n";
}

}  // namespace texkiln
