#pragma once

#include "gltf/imported_scene.h"
#include "gltf_asset.h"
#include "scene/rig.h"

namespace texkiln::exporter {

struct PrimitiveLocation {
  int node = 0, mesh = 0, primitive = 0;
};

/// Calls `visitor` with the contents of a glTF `model`, or with null pointers for another format.
void visit_source(const std::shared_ptr<InputFiles>& inputs, const std::filesystem::path& model,
                  const std::function<void(const gltf::SharedBytes*, const gltf::ImportedScene*)>& visitor);

/// These populate an empty `asset` and return the location of each submesh in it.
std::vector<PrimitiveLocation> init_from_gltf(const std::filesystem::path& path, const gltf::SharedBytes& file,
                                              const gltf::ImportedScene& trace, const ImagePolicy& policy,
                                              GltfAsset& asset);
/// Creates the default scene, with the nodes of `rig`.
void init_from_rig(const Rig& rig, GltfAsset& asset);
/// Creates a node and a mesh per object. The primitives have materials but no geometry yet.
std::vector<PrimitiveLocation> init_from_obj(const Scene& scene, const Rig& rig, const ImagePolicy& policy,
                                             GltfAsset& asset);

/// Converts specular-glossiness materials to metallic-roughness, as the loader did, so that baked maps can replace
/// individual slots.
void convert_glossy_materials(const gltf::ImportedScene& trace, const ImagePolicy& policy, GltfAsset& asset);

inline const char* get_alpha_mode_name(AlphaMode mode) {
  return std::array{"OPAQUE", "MASK", "BLEND"}[std::to_underlying(mode)];
}

/// Returns a sampler: trilinear if `has_mips`, else bilinear; clamped to the edge unless `repeat`.
Json make_sampler_json(bool repeat, bool has_mips = true);

/// Sets emissiveFactor, adding KHR_materials_emissive_strength if a component of `factor` exceeds 1.
void set_emissive_factor(Json& material, Vec3 factor);

}  // namespace texkiln::exporter
