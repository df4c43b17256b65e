#pragma once

#include <map>
#include <tuple>

#include "draw/json_value.h"
#include "texkiln/command_list.h"
#include "texkiln/input_files.h"

namespace texkiln {

/// Loads the shaders, arrays and textures of a JSON draw file, each once however many draws share it.
class JsonResources {
 public:
  JsonResources(std::filesystem::path path, InputFiles& inputs) : path_(std::move(path)), inputs_(inputs) {}

  using Words = std::shared_ptr<const std::vector<std::uint32_t>>;

  std::shared_ptr<const ShaderProgram> load_program(const JsonValue& vertex, const JsonValue& fragment,
                                                    const std::vector<std::string>& defines);
  /// Returns components `first` to `first` + `count` of each element of `element_size` components, as a `scalar`.
  Words load_array(const JsonValue& json, int element_size, int first, int count, ShaderType::Scalar scalar);
  TextureBinding load_texture(const JsonValue& json, const ShaderInterface::SamplerUniform& sampler);

 private:
  std::filesystem::path resolve_path(const JsonValue& name);
  Shader compile_shader(const JsonValue& json, ShaderStage stage, const std::vector<std::string>& defines);
  std::vector<double> read_binary_array(const JsonValue& json, int element_size);
  Image load_image(const JsonValue& json);
  std::shared_ptr<const LayeredTexture> load_levels(const JsonValue& json,
                                                    const ShaderInterface::SamplerUniform& sampler);

  std::filesystem::path path_;
  InputFiles& inputs_;
  std::map<std::string, std::shared_ptr<const ShaderProgram>> programs_;
  std::map<std::filesystem::path, std::string> binary_files_;
  std::map<std::tuple<const Json*, int, int, int, ShaderType::Scalar>, Words> arrays_;
  std::map<std::pair<const Json*, std::string>, std::shared_ptr<const LayeredTexture>> textures_;
};

}  // namespace texkiln
