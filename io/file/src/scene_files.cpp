#include "file/scene_files.h"

#include "texkiln/error.h"

namespace texkiln {

std::vector<std::filesystem::path> list_image_files(const Scene& scene, std::uint32_t image) {
  std::vector<std::filesystem::path> files;
  for (const std::uint32_t source : scene.images[image].sources) files.append_range(list_image_files(scene, source));
  try {
    if (scene.images[image].locate) files.emplace_back(scene.images[image].locate());
  } catch (const InputError&) {
    // A missing image is an error only for a map that samples it.
  }
  return files;
}

void declare_scene_files(const Scene& scene, InputFiles& inputs) {
  for (const std::string& file : scene.files) inputs.declare_file(file);
  for (std::uint32_t image = 0; image < scene.images.size(); ++image) {
    for (const std::filesystem::path& file : list_image_files(scene, image)) inputs.declare_file(file);
  }
}

}  // namespace texkiln
