// Loads FBX, Collada, STL and PLY, as docs/formats.md specifies.
#include <algorithm>

#include "assimp_process.h"
#include "base/text.h"
#include "build_geometry.h"
#include "build_materials.h"
#include "file/importer.h"
#include "ply_reader.h"
#include "texkiln/error.h"

namespace texkiln {
namespace interchange {
namespace {

/// assimp stores sizes and offsets in 32 bits.
constexpr std::uintmax_t kMaxAssimpBytes = std::uintmax_t{2} << 30;

Format get_format(const std::filesystem::path& path) {
  return static_cast<Format>(std::ranges::find(kExtensions, get_lower_case_extension(path)) - kExtensions.begin());
}

Scene load_scene(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs) {
  const Format format = get_format(path);
  std::string bytes = inputs->read_file(path, format == Format::kPly ? kMaxFileBytes : kMaxAssimpBytes);
  Scene scene = {.name = path.string(),
                 .missing_normals = format == Format::kStl ? MissingNormals::kFlat : MissingNormals::kSmoothed};
  try {
    if (bytes.empty()) throw InputError("the file is empty. Export the model again.");
    SourceModel model = format == Format::kPly ? read_ply(std::move(bytes))
                                               : read_with_assimp(std::move(bytes), format, Content::kScene);
    scene.warnings = std::move(model.warnings);
    build_geometry(model, scene);
    build_materials(model, inputs, path, scene);
  } catch (const InputError& error) {
    throw InputError("{}: {}", scene.name, error.what());
  }
  for (std::string& warning : scene.warnings) warning = format_text("{}: {}", scene.name, warning);
  return scene;
}

Rig load_rig(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs) {
  const Format format = get_format(path);
  if (format != Format::kFbx && format != Format::kCollada) return {};
  std::string bytes = inputs->read_file(path, kMaxAssimpBytes);
  try {
    SourceModel model = read_with_assimp(std::move(bytes), format, Content::kRig);
    if (model.rig.nodes.empty()) return std::move(model.rig);
    Scene scene;
    build_geometry(model, scene);
    model.rig.triangles = std::move(scene.mesh.triangles);
    return std::move(model.rig);
  } catch (const InputError& error) {  // The scene itself was readable.
    std::string_view cause = error.what();
    if (cause.ends_with('.')) cause.remove_suffix(1);
    return {.warnings = {format_text("skins and animations are omitted: {}", cause)}};
  }
}

}  // namespace
}  // namespace interchange

Importer make_interchange_importer() {
  return {{std::from_range, interchange::kExtensions}, interchange::load_scene, interchange::load_rig};
}

}  // namespace texkiln
