#include "vertex_data.h"

#include <array>
#include <cmath>
#include <limits>

namespace texkiln::obj {
namespace {

constexpr float kAbsent = std::numeric_limits<float>::quiet_NaN();
constexpr Vec4 kNoColor = {kAbsent, kAbsent, kAbsent, kAbsent};

[[noreturn]] void throw_wrong_count(std::string_view keyword, std::size_t count, std::string_view expected) {
  throw ParseError("\"{}\" has {} number{}, expected {}. If the file is truncated, export it again.", keyword, count,
                   count == 1 ? "" : "s", expected);
}

float to_color_channel(double value) {
  if (!(std::abs(value) <= 255)) {
    throw ParseError("{} is not a valid colour value. Write colours in 0..1 or 0..255.", value);
  }
  return static_cast<float>(value);
}

}  // namespace

bool VertexChunk::read_statement(const StatementReader& statement) {
  const std::string_view keyword = statement.get_keyword();
  if (!VertexCounts().count_statement(keyword)) return false;
  std::array<double, 7> values{};
  const std::size_t count = parse_numbers(statement.get_numeric_arguments(), values);
  if (keyword == "vt") {
    if (count < 1 || count > 3) throw_wrong_count(keyword, count, "u v");
    // Flip v before rounding, so that the float equals the one in an equivalent glTF file.
    uvs.push_back({static_cast<float>(values[0]), static_cast<float>(1 - values[1])});
  } else if (keyword == "vn") {
    if (count != 3) throw_wrong_count(keyword, count, "x y z");
    normals.push_back(to_float(normalize({values[0], values[1], values[2]})));
  } else {
    if (count < 3 || count == 5 || count > 7) throw_wrong_count(keyword, count, "x y z, or x y z r g b");
    origin_chooser.add_position(positions.emplace_back(values[0], values[1], values[2]));
    if (count >= 6 || !colors.empty()) colors.resize(positions.size(), kNoColor);
    if (count >= 6) {
      colors.back() = {to_color_channel(values[3]), to_color_channel(values[4]), to_color_channel(values[5]),
                       count == 7 ? to_color_channel(values[6]) : kAbsent};
    }
  }
  return true;
}

void VertexData::resize_arrays(VertexCounts counts, bool has_colors) {
  positions.resize(counts.positions);
  uvs.resize(counts.uvs);
  normals.resize(counts.normals);
  colors = make_large_vector<Vec4>(has_colors ? counts.positions : 0);
}

void VertexData::store_chunk(const VertexChunk& chunk, VertexCounts offsets, Vec3 origin) {
  for (std::size_t k = 0; k < chunk.positions.size(); ++k) {
    positions[offsets.positions + k] = to_float(chunk.positions[k] - to_double(origin));
    if (!colors.empty()) colors[offsets.positions + k] = chunk.colors.empty() ? kNoColor : chunk.colors[k];
  }
  std::ranges::copy(chunk.uvs, uvs.begin() + offsets.uvs);
  std::ranges::copy(chunk.normals, normals.begin() + offsets.normals);
}

}  // namespace texkiln::obj
