#pragma once

#include "draw/json_value.h"
#include "texkiln/render_state.h"

namespace texkiln {

/// Sets the parts of `state` that the object `json` has. Only the top level may have `samples` and clear values.
void read_render_state(const JsonValue& json, bool is_top_level, RenderState& state);

PixelRectangle read_rectangle(const JsonValue& json);

}  // namespace texkiln
