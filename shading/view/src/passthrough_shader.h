#pragma once

#include "binding/resolved_bindings.h"

namespace texkiln {

/// Returns a vertex shader that transforms object_position and passes each of the inputs of `fragment` on from an
/// attribute. Throws InputError for an input that it cannot declare.
ResolvedBindings make_passthrough_shader(const ResolvedBindings& fragment);

}  // namespace texkiln
