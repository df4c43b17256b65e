// N-dimensional arrays of any numeric type and layout, and their conversion to scenes and images.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/error.h"
#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

enum class DataType : std::uint8_t {
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
};

std::size_t get_element_size(DataType type);

struct Array {
  std::string name;  // Starts each error message about it.
  DataType type = DataType::kFloat32;
  const std::byte* data = nullptr;  // Need not be aligned.
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // In bytes; may be 0 or negative.
  std::shared_ptr<const void> owner;  // Keeps `data` valid. Null if the caller does.
};

/// An array has the wrong element type.
struct ArrayTypeError : InputError {
  using InputError::InputError;
};

/// Returns a row-major array over `data`.
Array make_array(DataType type, const void* data, std::vector<std::int64_t> shape,
                 std::shared_ptr<const void> owner = nullptr);

/// Returns `image` as height x width x channels, without a copy.
Array to_array(Image image);

/// Copies height x width, or height x width x 1, 3 or 4. Booleans become 0 and 255, integers other than uint16 must be
/// from 0 to 255, and float64 becomes float32. Throws InputError.
Image to_image(const Array& array, bool allows_non_finite = false);

/// One object. The attributes have a row per vertex.
struct MeshInput {
  Array positions, indices;
  std::optional<Array> uvs, normals, tangents;
  std::optional<Array> colors;   // RGB or RGBA: linear floats, or 8-bit sRGB.
  std::optional<Array> texture;  // The base colour, as for to_image().
};

/// Returns the scene that an OBJ file of `input` loads as. Throws InputError for a wrong shape or type, a value that is
/// not finite, an index out of range, or an empty array.
Scene to_scene(const MeshInput& input);

/// The vertex arrays of a scene, which they share the ownership of. Those that it lacks are unset.
struct SceneArrays {
  Array positions;  // In world coordinates: float32, or float64 if the scene has an origin.
  Array indices;
  std::optional<Array> normals, colors;
  std::vector<std::optional<Array>> uv_sets;
  Array object_ids, material_ids;  // Per triangle.
};

SceneArrays to_arrays(const std::shared_ptr<const Scene>& scene);

}  // namespace TEXKILN_API texkiln
