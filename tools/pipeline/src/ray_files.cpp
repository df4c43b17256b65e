#include "ray_files.h"

#include "scene/scene_editing.h"
#include "texkiln/error.h"
#include "texkiln/model_file.h"

namespace texkiln {

void check_ray_files(const BakeSettings& settings, BakeOptions& options) {
  const RayFiles& files = settings.ray_files;
  if (files.high && settings.backend.backend != Backend::kCpu) {
    throw InputError("--high traces rays, which --backend gl cannot do. Use --backend cpu.");
  }
  if (!files.high && !files.more_high.empty()) throw InputError("RayFiles::more_high needs RayFiles::high.");
  if (files.high) options.high.scene = std::make_shared<Scene>();
  if (files.cage) options.high.cage = std::make_shared<Scene>();
}

void load_ray_files(const BakeSettings& settings, const std::shared_ptr<InputFiles>& inputs, Vec3 origin,
                    BakeOptions& options) {
  const RayFiles& files = settings.ray_files;
  // Normals are generated before rebasing can round the positions.
  const auto load_scene = [&](const std::filesystem::path& path, bool needs_normals) {
    Scene scene = load_model(path, inputs);
    if (needs_normals) set_normals(scene);
    rebase_scene(scene, origin);
    return scene;
  };
  if (files.high) {
    Scene high = load_scene(*files.high, true);
    for (const std::filesystem::path& path : files.more_high) append_scene(high, load_scene(path, true));
    options.high.scene = std::make_shared<Scene>(std::move(high));
  }
  if (files.cage) options.high.cage = std::make_shared<Scene>(load_scene(*files.cage, false));
  for (const std::filesystem::path& path : files.occluders) {
    options.rays.occluders.push_back(std::make_shared<Scene>(load_scene(path, false)));
  }
  if (files.panorama) {
    options.light.sky = {options.light.sky.value_or(Sky{}).color,
                         std::make_shared<Image>(read_image(*inputs, *files.panorama, ImageRole::kColor))};
  }
}

}  // namespace texkiln
