// tinyobjloader parses "1x" as 1, overflows on large numbers, parses comments as corners, and in "1/ 2/" takes the
// second corner as the first UV index. Validating a face costs as much as parsing it, so faces are parsed here.
#include "face_parser.h"

#include <charconv>
#include <optional>
#include <utility>

#include "obj/limits.h"
#include "obj/polygon_triangulator.h"
#include "texkiln/read_file.h"
#include "text_words.h"

namespace texkiln::obj {
namespace {

/// Consumes a nonzero index of at most 9 digits at `cursor`, in the arguments of a statement. Returns 0 if there is
/// none.
inline int consume_index(const char*& cursor) {
  const char* first = cursor;
  int sign = 1;
  if (*first < '1') {
    if (*first == '-') sign = -1;
    if (*first == '-' || *first == '+') ++first;
    while (*first == '0') ++first;
  }
  const std::uint64_t word = load_word(first);
  int digit_count = count_leading_digits(word);
  if (digit_count == 0) return 0;
  std::uint32_t value = parse_digits(word, digit_count);
  if (digit_count == 8 && is_digit(first[8])) {
    if (is_digit(first[9])) return 0;
    value = 10 * value + (first[digit_count++] - '0');
  }
  cursor = first + digit_count;
  return sign * static_cast<int>(value);
}
static_assert(kMaxVertices <= 999'999'999);

/// The unresolved position, UV and normal indices of a corner. 0 means absent.
using CornerIndices = std::array<int, 3>;

void read_corners(std::string_view arguments, std::vector<CornerIndices>& corners) {
  corners.clear();
  const char* const end = arguments.data() + arguments.size();
  for (const char* cursor = arguments.data();;) {
    while (cursor != end && is_blank(*cursor)) ++cursor;
    if (cursor == end) break;
    if (corners.size() == kMaxPolygonCorners) {
      throw ParseError("a face may have at most {} corners. Triangulate it when exporting.", kMaxPolygonCorners);
    }
    std::string_view corner(cursor, end);
    CornerIndices& indices = corners.emplace_back();
    indices[0] = consume_index(cursor);
    for (int k = 1; k < 3 && *cursor == '/'; ++k) indices[k] = consume_index(++cursor);
    if (indices[0] == 0 || !(cursor == end || is_blank(*cursor))) {
      throw ParseError(
          "{} is not a corner. Write v, v/vt, v//vn or v/vt/vn, with indices that count "
          "from 1, or back from -1, in at most nine digits.",
          quote_text(consume_token(corner)));
    }
  }
  if (corners.size() < 3) throw ParseError("a face needs three corners. If the file is truncated, export it again.");
}

/// Joins the names of a "g" statement, which may list several groups, into one object name.
std::string join_group_names(std::string_view names) {
  std::string joined;
  for (std::string_view token = consume_token(names); !token.empty(); token = consume_token(names)) {
    joined.append(joined.empty() ? "" : " ").append(token);
  }
  return joined;
}

std::uint32_t parse_smoothing_group(std::string_view arguments) {
  const std::string token = to_lower_case(parse_name(strip_comment(arguments)));
  if (token == "off" || token == "on") return token == "on" ? 1 : 0;
  std::int64_t group = 0;
  const auto [parse_end, error] = std::from_chars(token.data(), token.data() + token.size(), group);
  // Exporters that use groups as bit masks write them signed or unsigned.
  if (error != std::errc{} || *parse_end != '\0' || group < INT32_MIN || group > UINT32_MAX) {
    throw ParseError("{} is not a smoothing group. Write an integer, or \"off\".", quote_text(token));
  }
  return static_cast<std::uint32_t>(group);
}

[[noreturn]] void throw_index_out_of_range(int index, std::size_t available, std::string_view keyword) {
  throw ParseError("a face refers to \"{}\" number {}, but {} {}. If lines were lost, export the model again.", keyword,
                   index, index > 0 ? "the file has" : "the lines before it have", available);
}

/// Converts a 1-based OBJ `index` to 0-based, or 0 to kNoIndex. Negative indices are relative to `preceding_count`.
std::uint32_t resolve_index(int index, std::size_t preceding_count, std::size_t total_count, std::string_view keyword) {
  if (index == 0) return kNoIndex;
  const std::size_t available = index > 0 ? total_count : preceding_count;
  if (static_cast<std::size_t>(std::abs(index)) > available) throw_index_out_of_range(index, available, keyword);
  return static_cast<std::uint32_t>(index > 0 ? index - 1 : preceding_count + index);
}

class FaceReader {
 public:
  FaceReader(const VertexData& vertices, VertexCounts preceding_vertices, FaceCounts preceding_faces, FaceData& data)
      : vertices_(vertices), preceding_(preceding_vertices), counts_(preceding_faces), data_(data) {}

  FaceChunk read_chunk(StatementReader& statements) && {
    while (statements.read_next()) {
      if (statements.get_keyword() == "f") {
        read_corners(statements.get_numeric_arguments(), indices_);
        add_face();
      } else if (!preceding_.count_statement(statements.get_keyword())) {
        read_non_face(statements.get_keyword(), statements.get_arguments());
      }
    }
    return std::move(faces_);
  }

 private:
  void read_non_face(std::string_view keyword, std::string_view arguments) {
    if (keyword == "o" || keyword == "usemtl") {
      add_state_change(keyword == "o" ? StateChange::Kind::kObject : StateChange::Kind::kMaterial,
                       std::string(parse_name(arguments)));
    } else if (keyword == "g") {
      add_state_change(StateChange::Kind::kGroup, join_group_names(parse_name(arguments)));
    } else if (keyword == "s") {
      faces_.state_changes.push_back(
          {StateChange::Kind::kSmoothing, counts_.triangles, {}, parse_smoothing_group(arguments)});
    } else if (keyword == "mtllib") {
      faces_.mtllib_arguments.emplace_back(parse_name(arguments));
    } else if (keyword == "curv2" || keyword.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos) {
      ++faces_.skipped_counts[std::string(keyword)];
    } else {
      // It may be a corrupt vertex statement, and skipping that would shift all later indices.
      throw ParseError("{} is not an OBJ statement. Correct the line, or start it with #.", quote_text(keyword));
    }
  }

  void add_state_change(StateChange::Kind kind, std::string name) {
    if (name.size() > kMaxNameBytes) throw ParseError("a name may have at most {} bytes. Shorten it.", kMaxNameBytes);
    faces_.state_changes.push_back({kind, counts_.triangles, std::move(name)});
  }

  void add_face() {
    const VertexCounts total = vertices_.get_counts();
    corners_.clear();
    for (const auto& [position, uv, normal] : indices_) {
      if ((uv == 0) != (indices_[0][1] == 0) || (normal == 0) != (indices_[0][2] == 0)) {
        throw ParseError(
            "only some corners of this face have a UV or a normal. If the file is truncated, export "
            "it again.");
      }
      corners_.push_back({resolve_index(position, preceding_.positions, total.positions, "v"),
                          resolve_index(uv, preceding_.uvs, total.uvs, "vt"),
                          resolve_index(normal, preceding_.normals, total.normals, "vn")});
    }
    record_attributes(corners_[0].uv != kNoIndex, corners_[0].normal != kNoIndex);
    const std::uint32_t face = counts_.faces++;
    if (corners_.size() == 3) return add_triangle({0, 1, 2}, face);
    polygon_.clear();
    for (const Corner& corner : corners_) polygon_.push_back(vertices_.positions[corner.position]);
    for (const Triangle& triangle : triangulator_.triangulate_polygon(polygon_)) add_triangle(triangle, face);
  }

  void record_attributes(bool has_uvs, bool has_normals) {
    const std::pair attributes(has_uvs, has_normals);
    if (std::exchange(attributes_, attributes) != attributes)
      faces_.state_changes.push_back({StateChange::Kind::kAttributes, counts_.triangles, {}, 0, has_uvs, has_normals});
  }

  void add_triangle(const Triangle& corners, std::uint32_t face) {
    for (int k = 0; k < 3; ++k) data_.corners.set_corner(3 * counts_.triangles + k, corners_[corners[k]]);
    if (!data_.faces.empty()) data_.faces[counts_.triangles] = face;
    ++counts_.triangles;
  }

  const VertexData& vertices_;
  VertexCounts preceding_;
  FaceCounts counts_;
  FaceData& data_;
  std::optional<std::pair<bool, bool>> attributes_;  // Of the previous face in this chunk.
  FaceChunk faces_;
  std::vector<CornerIndices> indices_;
  std::vector<Corner> corners_;
  std::vector<Vec3> polygon_;
  PolygonTriangulator triangulator_;
};

}  // namespace

void FaceCounts::count_face(const StatementReader& statement) {
  ++faces;
  triangles += std::max<std::size_t>(count_tokens(statement.get_numeric_arguments()), 2) - 2;
}

FaceData::FaceData(FaceCounts face_counts, VertexCounts vertex_counts)
    : faces(make_large_vector<std::uint32_t>(face_counts.faces == face_counts.triangles ? 0 : face_counts.triangles)) {
  corners.positions.resize(3 * face_counts.triangles);
  if (vertex_counts.uvs > 0) corners.uvs.resize(3 * face_counts.triangles);
  if (vertex_counts.normals > 0) corners.normals.resize(3 * face_counts.triangles);
}

FaceChunk read_faces(StatementReader& statements, const VertexData& vertices, VertexCounts preceding_vertices,
                     FaceCounts preceding_faces, FaceData& data) {
  return FaceReader(vertices, preceding_vertices, preceding_faces, data).read_chunk(statements);
}

}  // namespace texkiln::obj
