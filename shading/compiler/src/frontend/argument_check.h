#pragma once

#include <string>

namespace glslang {
class TIntermediate;
}

namespace texkiln::glsl {

/// Throws InputError for a call that glslang would translate wrongly: it evaluates the index of an `out` argument that
/// needs a conversion after the call, instead of before it.
void check_output_arguments(const glslang::TIntermediate& tree, const std::string& name);

}  // namespace texkiln::glsl
