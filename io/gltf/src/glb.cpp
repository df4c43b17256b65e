#include "gltf/glb.h"

#include <cstdint>

#include "gltf/format_errors.h"

namespace texkiln::gltf {
namespace {

constexpr std::size_t kHeaderBytes = 12, kChunkHeaderBytes = 8;

std::uint32_t read_uint32(const SharedBytes& bytes, std::size_t offset) {
  return load_unaligned<std::uint32_t>(bytes.get_slice(offset, 4).get_view().data());
}

}  // namespace

GlbChunks split_chunks(const SharedBytes& file) {
  if (!file.get_view().starts_with("glTF")) return {file};
  const std::size_t size = file.get_view().size();
  if (size < kHeaderBytes || size < read_uint32(file, 8)) throw_malformed("the GLB is truncated at {} bytes", size);
  if (read_uint32(file, 4) != 2) throw_malformed("the GLB has version {}, expected 2", read_uint32(file, 4));

  const SharedBytes glb = file.get_slice(0, read_uint32(file, 8));
  std::optional<SharedBytes> json, binary;
  for (std::size_t offset = kHeaderBytes; offset + kChunkHeaderBytes <= glb.get_view().size() && !(json && binary);) {
    const std::string_view type = glb.get_view().substr(offset + 4, 4);
    const SharedBytes chunk =
        prefix_errors("GLB chunk", [&] { return glb.get_slice(offset + kChunkHeaderBytes, read_uint32(glb, offset)); });
    if (type == "JSON") json = chunk;
    if (type == std::string_view("BIN\0", 4)) binary = chunk;
    offset += kChunkHeaderBytes + chunk.get_view().size();
  }
  if (!json) throw_malformed("the GLB has no JSON chunk");
  return {*json, binary};
}

}  // namespace texkiln::gltf
