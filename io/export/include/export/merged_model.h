// Rebuilds a model with as few primitives and materials as its animations and alpha modes allow, on one atlas.
#pragma once

#include <map>

#include "texkiln/export_model.h"

namespace texkiln::exporter {

/// A material property that texkiln::Material lacks: the texture interpolates from `minimum` to `factor`.
struct LayerValue {
  Vec3 factor;  // All components are equal for a scalar.
  std::optional<TextureRef> texture;
  float minimum = 0;  // 0 without a texture.
  bool operator==(const LayerValue&) const = default;
};

/// One such property, which the atlas needs as an image. A scalar fills all of its channels.
struct LayerMap {
  std::string name;
  int channel = 0;                 // That holds a scalar in the textures; -1 for an sRGB colour.
  std::vector<LayerValue> values;  // Parallel to Scene::materials.
};

struct MergeSource {
  Scene scene;                    // With normals, and one object for each submesh.
  std::vector<std::string> maps;  // The built-in maps that the materials need.
  std::vector<LayerMap> layers;
  bool is_animated = false;
};

/// A scene whose triangles stand for those of a MergeSource.
struct DerivedScene {
  Scene scene;
  /// For each corner, 3 * triangle + k, the source's corner that it came from. Empty if the triangles are the same.
  std::vector<std::uint32_t> source_corners;
};

/// Collapses edges until at most `triangle_count` triangles remain, or none can be collapsed. The result has the
/// objects of `source`, one plain material, and no UVs.
DerivedScene simplify_scene(const Scene& source, std::size_t triangle_count);

struct MergeBake : DerivedScene {
  int uv_set = 0;
  std::vector<Vec4> tangents;                 // Per corner; empty without a normal map.
  std::map<std::string, std::string> images;  // Encoded, by the name of the map or layer.
};

struct MergeRequest {
  std::filesystem::path model, output;
  bool copy_outside_images = false;
  bool may_simplify = false;                 // If so, the atlas needs a normal map even if no material has one.
  std::function<Scene()> load_other_format;  // Called unless the model is glTF.
  std::function<MergeBake(MergeSource)> bake_atlas;
};

struct MergedModel : ExportedModel {
  std::size_t source_primitive_count = 0, primitive_count = 0;
};

/// Call it within run_in_task_arena(). Throws InputError.
MergedModel merge_model(const MergeRequest& request, const Compute& compute, const std::shared_ptr<InputFiles>& inputs);

}  // namespace texkiln::exporter
