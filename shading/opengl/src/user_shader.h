// Users' shaders on OpenGL.
#pragma once

#include "binding/resolved_bindings.h"
#include "map_shaders.h"
#include "rasterizer/tile_rasterizer.h"

namespace texkiln::gl {

/// `tk_evaluate()` runs the user's shader and returns `result`, or the map's output if that is empty. Throws
/// InputError.
MapShader make_user_shader(const Map& map, const Scene& scene, std::span<const std::uint32_t> submeshes,
                           std::string_view result = {});

/// Appends the user's code, if any, to the complete built-in shader `fragment`, and replaces its #version line.
std::string append_user_code(std::string fragment, const MapShader& shader);

/// Sets the sample offset that is added to gl_FragCoord. `program` must be in use.
void set_sample_offset(const Program& program, SampleOffset sample);

}  // namespace texkiln::gl
