#include "texkiln/model_file.h"

#include <algorithm>

#include "base/text.h"
#include "file/importer.h"
#include "file/scene_files.h"
#include "import/load_rig.h"
#include "texkiln/compute.h"
#include "texkiln/error.h"
#include "texkiln/memory_file.h"
#include "texkiln/read_file.h"

namespace texkiln {

#define IMPORTER(name) Importer make_##name##_importer();
TEXKILN_IMPORTERS
#undef IMPORTER

#define IMPORTER(name) make_##name##_importer(),

bool is_model_path(const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{TEXKILN_IMPORTERS}, [&](const Importer& importer) {
    return std::ranges::contains(importer.extensions, get_lower_case_extension(path));
  });
}

static Importer find_importer(const std::filesystem::path& path) {
  std::vector<std::string_view> extensions;
  for (const Importer& importer : {TEXKILN_IMPORTERS}) {
    if (std::ranges::contains(importer.extensions, get_lower_case_extension(path))) return importer;
    extensions.append_range(importer.extensions);
  }
  throw InputError("{}: not an {} or {} file. Export the model as one of those.", path.string(),
                   join_text(std::span(extensions).first(extensions.size() - 1), ", "), extensions.back());
}

Scene load_model(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs) {
  Scene scene;
  if (std::optional<Scene> in_memory = read_memory_scene(path)) {
    declare_scene_files(*in_memory, *inputs);
    return std::move(*in_memory);
  }
  run_in_task_arena({}, [&] { scene = find_importer(path).load_scene(path, inputs); });
  scene.files.insert(scene.files.begin(), path.string());
  declare_scene_files(scene, *inputs);
  return scene;
}

Rig load_rig(const std::filesystem::path& path, const Scene& scene, const std::shared_ptr<InputFiles>& inputs) {
  // The library also exports scenes that were built in memory.
  if (!is_model_path(path) || find_importer(path).load_rig == nullptr) return {};
  Rig rig = find_importer(path).load_rig(path, inputs);
  if (!rig.nodes.empty() &&
      (rig.bindings.size() != scene.parts.size() || rig.triangles.size() != scene.mesh.triangles.size()))
    throw InputError("its triangles differ from the baked ones. If the file was modified, bake again.");
  return rig;
}

}  // namespace texkiln
