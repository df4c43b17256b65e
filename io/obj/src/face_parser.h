// Parses all OBJ statements except vertex data.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "obj/tokenizer.h"
#include "vertex_data.h"

namespace texkiln::obj {

inline constexpr std::uint32_t kNoIndex = UINT32_MAX;

/// Indices into VertexData.
struct Corner {
  std::uint32_t position = 0, uv = kNoIndex, normal = kNoIndex;
  bool operator==(const Corner&) const = default;
};

/// The Corner of each triangle corner. Either all or no corners of a triangle have UVs; likewise normals.
struct CornerArrays {
  UninitializedVector<std::uint32_t> positions;
  UninitializedVector<std::uint32_t> uvs, normals;  // Empty if the file has none.

  Corner get_corner(std::size_t index) const {
    return {positions[index], uvs.empty() ? kNoIndex : uvs[index], normals.empty() ? kNoIndex : normals[index]};
  }
  void set_corner(std::size_t index, Corner corner) {
    positions[index] = corner.position;
    if (!uvs.empty()) uvs[index] = corner.uv;
    if (!normals.empty()) normals[index] = corner.normal;
  }
};

struct FaceCounts {
  std::size_t faces = 0, triangles = 0;

  /// Adds the "f" statement at `statement`. The counts are exact if it is valid.
  void count_face(const StatementReader& statement);
};

/// The triangles of the entire file.
struct FaceData {
  FaceData() = default;
  FaceData(FaceCounts face_counts, VertexCounts vertex_counts);

  CornerArrays corners;
  std::vector<std::uint32_t> faces;  // As Mesh::faces.
};

/// An o, g, usemtl or s statement, or a face with other attributes than the one before. Applies to subsequent faces.
struct StateChange {
  enum class Kind : std::uint8_t { kObject, kGroup, kMaterial, kSmoothing, kAttributes };
  Kind kind = Kind::kObject;
  std::size_t first_triangle = 0;
  std::string name;
  std::uint32_t smoothing_group = 0;
  bool has_uvs = false, has_normals = false;
};

/// What one chunk of a file holds besides vertices and triangles.
struct FaceChunk {
  std::vector<StateChange> state_changes;
  std::vector<std::string> mtllib_arguments;
  std::map<std::string, std::size_t> skipped_counts;  // Skipped statements per keyword.
};

/// Parses one chunk, and stores its triangles in `data`. `vertices` covers the entire file; the counts cover the
/// earlier chunks. Throws ParseError.
FaceChunk read_faces(StatementReader& statements, const VertexData& vertices, VertexCounts preceding_vertices,
                     FaceCounts preceding_faces, FaceData& data);

}  // namespace texkiln::obj
