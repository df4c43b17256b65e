#include "convert_scene.h"

#include <algorithm>
#include <map>
#include <span>

#include "assimp_math.h"
#include "base/text.h"
#include "convert_material.h"
#include "convert_rig.h"
#include "prepare_input.h"
#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

Vec3 convert_vector(const aiVector3D& v) { return {v.x, v.y, v.z}; }

/// assimp applies the units and axes of Collada, but only reports those of FBX.
Matrix compute_world_from_fbx(const aiMetadata& metadata) {
  float centimetres = 1;
  metadata.Get("UnitScaleFactor", centimetres);
  Matrix matrix = {{}};
  matrix(3, 3) = 1;
  unsigned used_axes = 0;
  int row = 0;
  for (const std::string name : {"CoordAxis", "UpAxis", "FrontAxis"}) {
    std::int32_t axis = row, sign = 1;
    metadata.Get(name, axis);
    metadata.Get(name + "Sign", sign);
    if (axis < 0 || axis > 2 || (used_axes & 1U << axis) != 0)
      throw InputError("corrupt: {} is {}, expected an unused axis in 0..2. Export the model again.", name, axis);
    used_axes |= 1U << axis;
    matrix(row++, axis) = (sign < 0 ? -centimetres : centimetres) / 100.0;
  }
  return matrix;
}

SourceMesh convert_mesh(const aiMesh& source, Format format) {
  SourceMesh mesh;
  const auto convert_attribute = [&](const auto* values, auto& result, const auto& convert) {
    if (values == nullptr) return;
    result.resize(source.mNumVertices);
    std::ranges::transform(std::span(values, source.mNumVertices), result.begin(), convert);
  };
  convert_attribute(source.mVertices, mesh.positions, convert_vector);
  // The facet normals of STL are redundant, and often zero or stale.
  if (format != Format::kStl) convert_attribute(source.mNormals, mesh.normals, convert_vector);
  convert_attribute(source.mColors[0], mesh.colors, [](const aiColor4D& c) { return Vec4{c.r, c.g, c.b, c.a}; });
  for (int set = 0; set < kMaxUvSets; ++set)
    convert_attribute(source.mTextureCoords[set], mesh.uvs[set],
                      [](const aiVector3D& uv) { return Vec2{uv.x, 1 - uv.y}; });
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    mesh.corner_counts.push_back(face.mNumIndices);
    mesh.indices.append_range(std::span(face.mIndices, face.mNumIndices));
  }
  return mesh;
}

class SceneConverter {
 public:
  SceneConverter(const aiScene& scene, Format format, SourceModel& model)
      : scene_(scene), format_(format), model_(model) {}

  void convert_model(Content content) {
    for (const aiTexture* texture : std::span(scene_.mTextures, scene_.mNumTextures))
      model_.embedded_images.emplace_back(reinterpret_cast<const char*>(texture->pcData), texture->mWidth);
    const std::span meshes(scene_.mMeshes, scene_.mNumMeshes);
    for (const aiMesh* mesh : meshes) {
      model_.meshes.push_back(convert_mesh(*mesh, format_));
      model_.meshes.back().material = find_or_add_material(mesh->mMaterialIndex);
    }
    add_objects(*scene_.mRootNode, {});
    // A Collada skin includes the mesh's bind-shape matrix. In FBX that is the transform of the mesh's node.
    if (format_ == Format::kCollada) apply_skins();
    const Matrix world_from_root = format_ == Format::kFbx ? compute_world_from_fbx(*scene_.mMetaData)
                                                           : convert_matrix(scene_.mRootNode->mTransformation);
    for (SourceObject& object : model_.objects) object.world_from_object = world_from_root * object.world_from_object;
    if (content == Content::kRig) convert_rig(scene_, format_, world_from_root, model_);

    if (std::ranges::any_of(meshes, [](const aiMesh* mesh) { return mesh->HasTextureCoords(kMaxUvSets); }))
      model_.warnings.push_back(format_text("skipped UV sets after the first {}.", kMaxUvSets));
    if (std::ranges::any_of(meshes, [](const aiMesh* mesh) { return mesh->mNumAnimMeshes > 0; }))
      model_.warnings.emplace_back("skipped its blend shapes. Export glTF to keep them.");
    if (scene_.HasLights())
      model_.warnings.push_back(format_text("skipped {} lights. Export glTF to keep them.", scene_.mNumLights));
  }

 private:
  std::optional<std::uint32_t> find_or_add_material(unsigned index) {
    const aiMaterial& material = *scene_.mMaterials[index];
    if (format_ == Format::kStl || material.GetName() == aiString(kDefaultMaterialName)) return std::nullopt;
    const auto [entry, is_new] = material_indices_.try_emplace(index, model_.materials.size());
    if (is_new) model_.materials.push_back(convert_material(scene_, material, format_));
    return entry->second;
  }

  /// The objects' matrices exclude the root's, which converts units and axes.
  void add_objects(const aiNode& node, const Matrix& root_from_node) {
    root_from_nodes_.emplace(node.mName.C_Str(), root_from_node);
    if (node.mNumMeshes != 0) {
      model_.objects.push_back(
          {node.mName.C_Str(), root_from_node, {std::from_range, std::span(node.mMeshes, node.mNumMeshes)}});
    }
    for (const aiNode* child : std::span(node.mChildren, node.mNumChildren))
      add_objects(*child, root_from_node * convert_matrix(child->mTransformation));
  }

  /// Linear blend skinning, into the root's space. Unweighted vertices follow `root_from_object`.
  SourceMesh skin_mesh(std::uint32_t index, const Matrix& root_from_object) const {
    SourceMesh mesh = model_.meshes[index];
    const aiMesh& source = *scene_.mMeshes[index];
    std::vector<Matrix> sums(mesh.positions.size(), Matrix{{}});
    for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
      const auto joint = root_from_nodes_.find(bone->mName.C_Str());
      if (joint == root_from_nodes_.end()) continue;
      const Matrix matrix = joint->second * convert_matrix(bone->mOffsetMatrix);
      for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
        for (int i = 0; i < 16; ++i) sums.at(weight.mVertexId).values[i] += weight.mWeight * matrix.values[i];
      }
    }
    for (std::size_t vertex = 0; vertex < sums.size(); ++vertex) {
      Matrix matrix = sums[vertex](3, 3) == 0 ? root_from_object : sums[vertex];
      const double weight_sum = matrix(3, 3);
      for (double& value : matrix.values) value /= weight_sum;
      mesh.positions[vertex] = to_float(transform_point(matrix, to_double(mesh.positions[vertex])));
      if (!mesh.normals.empty())
        mesh.normals[vertex] = to_float(normalize(transform_normal(matrix, to_double(mesh.normals[vertex]))));
    }
    return mesh;
  }

  void apply_skins() {
    for (SourceObject& object : model_.objects) {
      if (std::ranges::none_of(object.meshes, [&](std::uint32_t index) { return scene_.mMeshes[index]->HasBones(); }))
        continue;
      for (std::uint32_t& index : object.meshes) {
        model_.meshes.push_back(skin_mesh(index, object.world_from_object));
        index = model_.meshes.size() - 1;
      }
      // Blender's bind-shape matrix is relative to the armature, contrary to the specification.
      if (!is_from_blender(scene_)) object.world_from_object = {};
    }
  }

  const aiScene& scene_;
  Format format_;
  SourceModel& model_;
  std::map<unsigned, std::uint32_t> material_indices_;
  std::map<std::string, Matrix> root_from_nodes_;
};

}  // namespace

void convert_scene(const aiScene& scene, Format format, Content content, SourceModel& model) {
  SceneConverter(scene, format, model).convert_model(content);
}

}  // namespace texkiln::interchange
