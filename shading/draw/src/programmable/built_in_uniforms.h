#pragma once

#include "texkiln/command_list.h"

namespace texkiln {

/// Sets the gl_ uniforms that `shader` reads. Throws InputError for one whose state RenderState lacks.
void set_built_in_uniforms(const Shader& shader, const RenderState& state, const CommandList& list,
                           ShaderValues& values);

}  // namespace texkiln
