#include "texkiln/shader_files.h"

#include <algorithm>

#include "texkiln/error.h"
#include "texkiln/image_file.h"

namespace texkiln {

void check_shader_settings(const ShaderSettings& settings) {
  const ShaderBindings& bindings = settings.bindings;
  const bool has_options = !settings.defines.empty() || !settings.textures.empty() || !settings.depths.empty() ||
                           !bindings.values.empty() || !bindings.aliases.empty() || !bindings.kinds.empty() ||
                           !bindings.renames.empty() || !bindings.height_output.empty() ||
                           !settings.vertex_path.empty();
  if (has_options && settings.path.empty()) {
    throw InputError(
        "--vertex-shader, -D, --set, --texture, --bind, --rename, --normal-from and --store are for a shader. Add "
        "--shader FILE.");
  }
}

std::shared_ptr<const ShaderMaps> open_shader(const ShaderSettings& settings, InputFiles& inputs,
                                              std::vector<std::filesystem::path>& files) {
  if (settings.path.empty()) return nullptr;
  const auto add_dependency = [&files](const std::filesystem::path& path) {
    if (!std::ranges::contains(files, path)) files.push_back(path);
  };
  const auto read_source = [&](const std::filesystem::path& path) {
    std::string bytes = inputs.read_file(path, 4 << 20);  // The compiler's limit, applied before reading.
    add_dependency(path);
    return bytes;
  };
  ShaderBindings bindings = settings.bindings;
  for (const ShaderSettings::TextureFile& file : settings.textures) {
    const SceneImage image = {file.path.string(), [&] {
                                return read_image(inputs, file.path, file.srgb ? ImageRole::kColor : ImageRole::kData);
                              }};
    bindings.textures.push_back({file.name, image, file.srgb, file.sampler});
    inputs.declare_file(file.path);
    add_dependency(file.path);
  }
  std::optional<ShaderSource> vertex;
  if (!settings.vertex_path.empty())
    vertex = {settings.vertex_path, read_source, settings.defines, ShaderStage::kVertex};
  const auto shader =
      std::make_shared<ShaderMaps>(ShaderSource{settings.path, read_source, settings.defines}, bindings, vertex);
  for (const auto& [name, depth] : settings.depths) shader->get_output(name);
  return shader;
}

}  // namespace texkiln
