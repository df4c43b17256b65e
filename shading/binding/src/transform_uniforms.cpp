#include <algorithm>
#include <array>

#include "binding/builtin_inputs.h"

namespace texkiln {
namespace {

Matrix get_model_view(const Transforms& transforms) {
  return transforms.camera_from_world * transforms.world_from_object;
}

/// The inverse transpose of the model-view matrix.
Matrix get_normal_matrix(const Transforms& transforms) {
  const Matrix matrix = get_model_view(transforms);
  const double determinant = dot(matrix.axis(0), cross(matrix.axis(1), matrix.axis(2)));
  Matrix result;
  for (int k = 0; k < 3; ++k) {
    const Double3 column =
        cross(matrix.axis((k + 1) % 3), matrix.axis((k + 2) % 3)) * (determinant != 0 ? 1 / determinant : 0);
    std::ranges::copy(std::array{column.x, column.y, column.z}, &result(0, k));
  }
  return result;
}

std::string normalize_name(std::string_view name) {
  std::string letters;
  for (const char letter : name.substr(name.starts_with("gl_") ? 3 : 0)) {
    if (letter != '_') letters += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return letters;
}

}  // namespace

std::span<const TransformUniform> get_transform_uniforms() {
  constexpr ShaderType kMat4 = {.row_count = 4, .column_count = 4};
  static constexpr auto kUniforms = std::to_array<TransformUniform>({
      {"model_matrix", " model ", kMat4, [](const Transforms& spaces) { return spaces.world_from_object; }, true},
      {"view_matrix", " view ", kMat4, [](const Transforms& spaces) { return spaces.camera_from_world; }},
      {"projection_matrix", " projection ", kMat4, [](const Transforms& spaces) { return spaces.clip_from_camera; },
       false, true},
      {"model_view_matrix", " modelview ", kMat4, get_model_view, true},
      {"view_projection_matrix", " viewprojection ", kMat4,
       [](const Transforms& spaces) { return spaces.clip_from_camera * spaces.camera_from_world; }, false, true},
      {"model_view_projection_matrix", " modelviewprojection mvp ", kMat4,
       [](const Transforms& spaces) { return spaces.clip_from_camera * get_model_view(spaces); }, true, true},
      {"normal_matrix", "", {.row_count = 3, .column_count = 3}, get_normal_matrix, true},
      {"camera_position",
       "",
       {.row_count = 3},
       [](const Transforms& spaces) { return Matrix{{spaces.eye.x, spaces.eye.y, spaces.eye.z}}; }},
  });
  return kUniforms;
}

const TransformUniform* find_transform_uniform(std::string_view name) {
  const std::string letters = normalize_name(name);
  for (const TransformUniform& uniform : get_transform_uniforms()) {
    if (normalize_name(uniform.name) == letters || uniform.other_names.contains(' ' + letters + ' ')) return &uniform;
  }
  return nullptr;
}

}  // namespace texkiln
