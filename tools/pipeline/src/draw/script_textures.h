#pragma once

#include <map>

#include "draw/script_line.h"
#include "texkiln/command_list.h"

namespace texkiln {

/// The texture units of a .shader_test. Its functions throw InputError.
class ScriptTextures {
 public:
  explicit ScriptTextures(bool is_core_profile) : is_core_profile_(is_core_profile) {}

  /// These take the words after `texture` and after `texparameter`.
  void create_texture(ScriptLine& line);
  void set_parameter(ScriptLine& line);

  /// Returns what `sampler` reads from `unit`: opaque black if that has no texture of its type.
  TextureBinding get_binding(const ShaderInterface::SamplerUniform& sampler, int unit) const;

 private:
  TextureBinding& add_texture(LayeredTexture texture);
  void create_rgbw_texture(ScriptLine& line);
  void create_shadow_texture(ScriptLine& line, TextureTarget target);

  bool is_core_profile_;
  int active_unit_ = 0;
  std::map<std::pair<int, TextureTarget>, TextureBinding> units_;
};

}  // namespace texkiln
