#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "gltf/document.h"
#include "gltf/mesh_builder.h"

namespace texkiln::gltf {

/// The scene that load_gltf() builds, with the source primitive of each submesh.
struct ImportedScene {
  const Document& document;
  const Scene& scene;
  std::span<const PrimitiveInstance> instances;
};

/// Imports `file` and calls `visitor`, whose argument is valid only during the call. Call it within
/// run_in_task_arena().
void visit_imported_scene(const std::shared_ptr<InputFiles>& inputs, const std::filesystem::path& path,
                          const SharedBytes& file, const std::function<void(const ImportedScene&)>& visitor);

}  // namespace texkiln::gltf
