#pragma once

#include "draw_list.h"
#include "gpu_materials.h"
#include "map_shaders.h"
#include "scene_mesh.h"
#include "workspace.h"

namespace texkiln::gl {

/// Renders the maps of one page into the workspace, before dilation. All its resources must be uploaded already.
struct MapRenderPass {
  const Scene& scene;
  const BakeOptions& options;
  const Compute& compute;
  const DrawList& draw_list;
  const SceneMesh& mesh;
  GpuMaterials& materials;
  Workspace& workspace;
  Bounds scene_bounds;
  GLenum conservative_capability = 0;  // See Context.

  /// Returns the encoded map, and leaves the workspace's coverage buffer set if there is a margin. `status`, if not
  /// null, receives tk_status of store.frag. A map that discards requires `primitive_ids`, and covers only the texels
  /// it fills.
  const Texture& render_map(const MapRequest& request, const MapShader& shader, const Texture* status,
                            const Texture* primitive_ids = nullptr, Workspace::ImageRole role = Workspace::kMap) const;
  const Texture& render_primitive_ids(const Texture* status) const;
  /// Returns the number of triangles that cover each texel centre.
  const Texture& count_hits() const;
};

}  // namespace texkiln::gl
