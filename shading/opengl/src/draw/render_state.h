#pragma once

#include "texkiln/command_list.h"

namespace texkiln::gl {

/// Sets all of the current compatibility context's fixed-function state, except the topology.
void apply_render_state(const RenderState& state, const CommandList& list);

/// Makes clears and blits ignore the state of the last draw.
void reset_write_masks();

/// Throws InputError, which names `feature`, unless the driver has `extension`.
void require_extension(const char* extension, std::string_view feature);

}  // namespace texkiln::gl
