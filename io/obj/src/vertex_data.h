// Parses v, vt and vn statements. tinyobjloader is not used: its number parser calls pow(), which differs between
// machines, and parses both "nan" and "abc" as 0; and its callbacks omit vertex colours.
#pragma once

#include <cstddef>
#include <vector>

#include "base/parallel_arrays.h"
#include "obj/tokenizer.h"
#include "scene/scene_editing.h"

namespace texkiln::obj {

/// The numbers of v, vt and vn statements, which bound face indices.
struct VertexCounts {
  std::size_t positions = 0, uvs = 0, normals = 0;

  /// Increments the count for `keyword`. Returns false if it is not v, vt or vn.
  bool count_statement(std::string_view keyword) {
    std::size_t* counter = keyword == "v" ? &positions : keyword == "vt" ? &uvs : keyword == "vn" ? &normals : nullptr;
    if (counter != nullptr) ++*counter;
    return counter != nullptr;
  }
};

template <typename Position>
struct VertexArrays {
  UninitializedVector<Position> positions;
  UninitializedVector<Vec3> normals;
  UninitializedVector<Vec2> uvs;  // Origin at the top left.
  /// Empty or one per position. Until decode_colors(), these are raw values, with NaN for missing components.
  std::vector<Vec4> colors;

  VertexCounts get_counts() const { return {positions.size(), uvs.size(), normals.size()}; }
};

/// The vertex data of one chunk of the file. Positions are double until the scene origin is known.
struct VertexChunk : VertexArrays<Double3> {
  OriginChooser origin_chooser;

  /// Parses `statement`. Returns false if it is not v, vt or vn. Throws ParseError.
  bool read_statement(const StatementReader& statement);
};

struct VertexData : VertexArrays<Vec3> {
  void resize_arrays(VertexCounts counts, bool has_colors);
  /// Copies `chunk` to the indices from `offsets`. May run concurrently for different chunks.
  void store_chunk(const VertexChunk& chunk, VertexCounts offsets, Vec3 origin);
};

}  // namespace texkiln::obj
