#pragma once

#include <span>

#include "face_parser.h"
#include "texkiln/scene.h"
#include "vertex_data.h"

namespace texkiln::obj {

/// Throws InputError if `count` exceeds `limit`.
void check_count(const std::string& file_name, std::size_t count, std::size_t limit, std::string_view item_name);

/// Builds the mesh, submeshes and objects of `scene`, and materials with only their names set. Throws InputError with
/// Scene::name if a limit is exceeded.
void assemble_scene(const VertexData& vertices, FaceData faces, std::span<const FaceChunk> chunks, Scene& scene);

}  // namespace texkiln::obj
