#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/image.h"
#include "texkiln/limits.h"
#include "texkiln/linear.h"
#include "texkiln/material.h"

namespace TEXKILN_API texkiln {

/// Vertex indices, counter-clockwise from the front in world space.
using Triangle = std::array<std::uint32_t, 3>;

/// All geometry of a scene in world space, instances expanded. Vertex arrays are empty or sized like `positions`.
struct Mesh {
  std::vector<Vec3> positions;                    // Relative to Scene::origin.
  std::vector<Vec3> normals;                      // Unit length, or zero.
  std::vector<Vec4> tangents;                     // As in glTF: the bitangent is w * cross(normal, tangent).
  std::vector<Vec4> colors;                       // Linear RGBA; white for vertices that have none.
  std::array<std::vector<Vec2>, kMaxUvSets> uvs;  // Origin at the top left.

  std::vector<Triangle> triangles;  // In file order.
  /// Per triangle, the zero-based index of its source polygon; empty if all faces are triangles.
  std::vector<std::uint32_t> faces;
  /// Per triangle, OBJ's smoothing group, 0 being "off"; empty where the file has no groups.
  std::vector<std::uint32_t> smoothing_groups;
  std::vector<Vec3> vertex_light;  // Irradiance / pi, of the submeshes that have it.
};

/// A contiguous triangle range with one object, one material and one set of vertex attributes.
struct Submesh {
  std::uint32_t first_triangle = 0, triangle_count = 0;
  std::uint32_t object = 0, material = 0;
  std::bitset<kMaxUvSets> uv_sets;  // Missing attributes are zero in the mesh's arrays.
  bool has_normals = false, has_tangents = false, has_vertex_light = false;

  std::uint32_t end_triangle() const { return first_triangle + triangle_count; }
};

/// The rectangle of an atlas that one instance of a shared mesh occupies: atlas UV = mesh UV * scale + offset.
struct AtlasRect {
  int uv_set = 0;
  Vec2 scale = {1, 1}, offset;
  bool operator==(const AtlasRect&) const = default;
};

/// A node instance in glTF; an object or group in OBJ.
struct Object {
  std::string name;  // May be empty, and need not be unique.
  Matrix world_from_object;
  int mesh = -1;                        // Equal for instances of one mesh, unless it is negative.
  std::optional<AtlasRect> atlas_rect;  // Mesh::uvs has it applied.
};

/// A texture's image, decoded only when a map needs it.
struct SceneImage {
  std::string name;  // For messages.
  /// Returns the stored values, with no colour conversion. Throws InputError. May run on any thread.
  std::function<Image()> decode;
  /// Set if the image is an external file. Returns its path, or throws InputError.
  std::function<std::string()> locate;
  /// For a derived image, the indices of its inputs in Scene::images. The inputs are not derived images.
  std::vector<std::uint32_t> sources;
};

/// Looks down its -Z axis with +Y up.
struct SceneCamera {
  std::string name;
  Matrix world_from_camera;
  bool orthographic = false;
  double vertical_fov = 0;  // Radians; perspective only.
  double half_height = 0;   // World units; orthographic only.
  double near = 0;
  std::optional<double> far;
  double aspect = 0;  // Width over height; 0 if unspecified.
};

enum class LightMode : std::uint8_t {
  kBaked,
  kIndirect,  // Its bounces are baked, and an engine adds its direct light.
  kLive,      // Nothing of it is baked.
};
/// Indexed by LightMode.
inline constexpr std::array<std::string_view, 3> kLightModeNames = {"baked", "indirect", "live"};
inline std::string_view name(LightMode mode) { return kLightModeNames[static_cast<int>(mode)]; }

/// As in KHR_lights_punctual.
struct SceneLight {
  enum class Kind : std::uint8_t { kSun, kPoint, kSpot };
  Kind kind = Kind::kPoint;
  Vec3 intensity = {1, 1, 1};  // Colour included: lux for a sun, else candela.
  Vec3 position;
  Vec3 direction = {0, 0, -1};  // Direction of emission.
  std::optional<float> range;
  double inner_cone = 0, outer_cone = 0;  // Radians from the axis.
  Vec3 position_residual;                 // Float rounding error of `position`, significant far from the world origin.
  std::string name;
  LightMode mode = LightMode::kBaked;
  int mask_channel = -1;  // In the shadow mask; -1 if it has none.
  int node = -1;          // In the glTF file; -1 if it is from elsewhere.
  bool is_shown = true;   // False in an export whose lightmaps hold it.
  bool is_added = false;  // Whether an export added it. A bake's own light of that name replaces it.

  void set_position(Double3 world_position) {
    position = to_float(world_position);
    position_residual = to_float(world_position - to_double(position));
  }
};

/// The shading that the file format specifies for faces without normals.
enum class MissingNormals : std::uint8_t { kFlat, kSmoothed };

struct Scene {
  std::string name;  // For messages: the file's path as the user gave it.
  Mesh mesh;
  std::vector<Submesh> parts;  // Nonempty, ordered ranges that cover every triangle.
  std::vector<Object> objects;
  std::vector<Material> materials;  // In file order, then a default material if any submesh needs it.
  std::vector<SceneImage> images;
  std::vector<SceneCamera> cameras;
  std::vector<SceneLight> lights;
  MissingNormals missing_normals = MissingNormals::kFlat;
  std::vector<std::string> warnings;  // User-facing messages about data that the importer ignored.
  std::vector<std::string> files;     // Source files of the model, excluding textures (see `images`).
  /// The world position of the mesh's (0, 0, 0). Nonzero only if the model is so far from the world origin that float
  /// coordinates would lose precision. Matrices, cameras and lights are in absolute world coordinates.
  Vec3 origin;
  bool has_baked_light = false;  // Whether a material has the extension TEXKILN_lighting.
};

struct Bounds {
  Vec3 min, max;
};

/// Returns the AABB of the finite vertices of `mesh`; all zero if there are none.
Bounds compute_bounds(const Mesh& mesh);

/// Returns compute_bounds() of the scene's mesh, translated by Scene::origin.
Bounds compute_world_bounds(const Scene& scene);

/// Returns the index in Scene::parts of the submesh that contains `triangle`.
std::uint32_t find_submesh_index(const Scene& scene, std::uint32_t triangle);

/// Returns the name of the object or material, or one generated from its index if it is unnamed.
std::string get_object_name(const Scene& scene, std::uint32_t object);
std::string get_material_name(const Scene& scene, std::uint32_t material);

/// Returns text such as `face 12 of "legs"` for messages. Face numbers are one-based and file-wide.
std::string describe_face(const Scene& scene, std::uint32_t triangle);

/// Returns text such as `face 12 of "legs" lies on face 3 of "seat"` for triangles that overlap in UV space.
std::string describe_stacked_faces(const Scene& scene, std::uint32_t upper, std::uint32_t lower);

}  // namespace TEXKILN_API texkiln
