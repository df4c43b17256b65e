// Loads a user shader and its textures from files.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "texkiln/input_files.h"
#include "texkiln/shader_maps.h"

namespace TEXKILN_API texkiln {

struct ShaderSettings {
  struct TextureFile {
    std::string name;
    std::filesystem::path path;
    bool srgb = false;
    Sampler sampler;
  };

  std::filesystem::path path;        // Empty: no shader.
  std::vector<std::string> defines;  // NAME or NAME=VALUE.
  ShaderBindings bindings;
  std::vector<TextureFile> textures;    // They are added to `bindings`.
  std::map<std::string, Depth> depths;  // By output name. Overrides BakeSettings::depth.
  std::filesystem::path vertex_path;    // Empty: no vertex shader.
};

/// Throws InputError if shader options are set but `path` is empty.
void check_shader_settings(const ShaderSettings& settings);

/// Loads the shader, or returns null if there is none. Appends its dependencies to `files`. Throws InputError.
std::shared_ptr<const ShaderMaps> open_shader(const ShaderSettings& settings, InputFiles& inputs,
                                              std::vector<std::filesystem::path>& files);

}  // namespace TEXKILN_API texkiln
