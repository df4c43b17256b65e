// GLSL implementations of the built-in maps.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scene_mesh.h"
#include "texkiln/bake.h"

namespace texkiln {
struct ResolvedBindings;
}

namespace texkiln::gl {

/// The shader of one map. `glsl` may use the declarations of surface.glsl and material.glsl.
struct MapShader {
  std::string glsl;  // Defines `vec4 tk_evaluate()`: linear values, and 0 in channels that are not stored.
  VertexInputs inputs;
  std::vector<TextureUse> textures;
  /// For a user's shader; see append_user_code(). `glsl` then only declares the function.
  const ResolvedBindings* bindings = nullptr;
  std::string user_header, user_code;
};

/// Throws InputError, which names `map`, if it has no GLSL implementation.
void check_has_glsl(const Map& map);

/// Returns the shader that renders `map` for `submeshes` into an image parameterized by `uv_set`.
MapShader make_map_shader(const Map& map, const Scene& scene, std::span<const std::uint32_t> submeshes, int uv_set);

/// Sets the uniforms of maps.glsl.
void set_map_uniforms(const Program& program, Depth depth, const Bounds& bounds, Vec3 origin, bool directx_normals);

/// Returns the macro definitions that encode.glsl requires.
std::string make_encoding_defines(MapKind kind, TexelFormat format);

}  // namespace texkiln::gl
