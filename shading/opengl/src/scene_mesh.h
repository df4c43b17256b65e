#pragma once

#include <bitset>
#include <span>
#include <string>

#include "egl/program.h"
#include "texkiln/scene.h"

namespace texkiln::gl {

/// The attributes that a shader reads. surface.glsl declares them with the prefix tk_.
struct VertexInputs {
  bool position = false, normal = false, vertex_color = false;
  std::bitset<kMaxUvSets> uvs, tangents;
  bool object_position = false, object_normal = false, vertex_light = false;
  bool barycentrics = false;

  VertexInputs operator|(const VertexInputs& other) const;
  bool operator==(const VertexInputs&) const = default;
  /// Defines ATTRIBUTES(X) and UV_SETS(X), which the shaders expand to declare and pass these attributes.
  std::string make_defines() const;
};

/// A scene's mesh on the GPU.
class SceneMesh {
 public:
  /// `scene` must have the attributes that `inputs` selects.
  SceneMesh(const Scene& scene, const VertexInputs& inputs);

  const VertexInputs& get_inputs() const { return inputs_; }
  /// Adds `uvs` at attribute location 0, which VertexInputs leaves unused.
  void set_atlas_uvs(std::span<const Vec2> uvs);
  /// Draws triangles of `submesh` with `program`, which must be in use, and sets the uniforms of surface.glsl.
  void draw_triangles(const Program& program, const Submesh& submesh, std::uint32_t first_triangle, std::uint32_t count,
                      int instance_count = 1) const;

 private:
  bool is_indexed() const { return inputs_.tangents.none() && !inputs_.barycentrics; }
  template <typename T>
  void add_attribute(int location, std::span<const T> per_vertex);

  const Mesh& mesh_;
  VertexInputs inputs_;
  VertexArray vertices_;
};

}  // namespace texkiln::gl
