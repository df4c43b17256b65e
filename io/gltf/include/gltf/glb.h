#pragma once

#include <optional>

#include "gltf/shared_bytes.h"

namespace texkiln::gltf {

struct GlbChunks {
  SharedBytes json;
  std::optional<SharedBytes> binary;
};

/// Splits a GLB, detected by its magic number, into chunks. Any other file is returned as the JSON chunk.
GlbChunks split_chunks(const SharedBytes& file);

}  // namespace texkiln::gltf
