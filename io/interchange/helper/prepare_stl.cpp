#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/decode_text.h"
#include "base/text.h"
#include "obj/tokenizer.h"
#include "prepare_input.h"

namespace texkiln::interchange {
namespace {

constexpr std::size_t kCommentBytes = 80, kHeaderBytes = 84, kFacetBytes = 50;

/// In Materialise's convention a clear bit 15 marks a facet with its own colour, but assimp expects a set bit.
void invert_materialise_flags(std::string& bytes) {
  if (!std::string_view(bytes).substr(0, kCommentBytes).contains("COLOR=")) return;
  bool has_attributes = false;
  for (std::size_t end = kHeaderBytes + kFacetBytes; end <= bytes.size(); end += kFacetBytes)
    has_attributes |= bytes[end - 2] != 0 || bytes[end - 1] != 0;
  if (!has_attributes) return;  // Only the object is coloured; the facets are not black.
  for (std::size_t end = kHeaderBytes + kFacetBytes; end <= bytes.size(); end += kFacetBytes) bytes[end - 1] ^= '\x80';
}

/// Keeps only solids and vertices, in lower case. assimp skips any statement that it does not recognize, and rejects
/// the NaN normals that exporters write for degenerate facets.
std::string normalize_statements(std::string_view text) {
  constexpr auto kFacetKeywords =
      std::to_array<std::string_view>({"facet", "outer", "vertex", "vertex", "vertex", "endloop", "endfacet"});
  std::string result;
  obj::StatementReader statements(text);
  bool is_in_solid = false;
  std::size_t step = 0;
  try {
    while (statements.read_next()) {
      const std::string_view keyword = statements.get_keyword();
      const std::string_view expected = is_in_solid ? kFacetKeywords[step] : "solid";
      if (keyword == expected && !is_in_solid) {
        std::string_view arguments = statements.get_arguments();
        result += format_text("solid {}\n", obj::consume_token(arguments));
        is_in_solid = true;
      } else if (keyword == "endsolid" && expected == "facet") {
        result += "endsolid\n";
        is_in_solid = false;
      } else if (keyword == expected) {
        if (keyword == "facet") result += "facet normal 0 0 0\n";
        if (keyword == "vertex") {
          if (const std::size_t count = obj::read_numbers(statements.get_arguments(), {}); count != 3)
            throw obj::ParseError("a vertex has {} numbers, expected 3. Export the model again.", count);
          result.append("vertex ").append(statements.get_arguments()).push_back('\n');
        }
        step = (step + 1) % kFacetKeywords.size();
      } else {
        throw obj::ParseError("found {}, expected \"{}\". Export the model again.", obj::quote_text(keyword), expected);
      }
    }
  } catch (const obj::ParseError& error) {
    throw InputError("line {}: {}", statements.get_line_number(), error.what());
  }
  if (is_in_solid || result.empty()) throw InputError("truncated: \"endsolid\" is missing. Export the model again.");
  return result;
}

}  // namespace

void prepare_stl(std::string& bytes) {
  std::uint32_t facet_count = 0;
  if (bytes.size() >= kHeaderBytes) std::memcpy(&facet_count, &bytes[kCommentBytes], sizeof facet_count);
  const std::size_t binary_size = kHeaderBytes + facet_count * kFacetBytes;
  // A binary header may start with "solid" too, but no text gives a count that matches the size or contains NUL.
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (bytes.size() != binary_size && (is_utf16 || !std::string_view(bytes).substr(0, kHeaderBytes).contains('\0'))) {
    std::string text = decode_text(std::move(bytes), "not a binary STL file");
    obj::normalize_line_endings(text);
    bytes = normalize_statements(text);
    return;
  }
  // Some exporters pad the file by less than a facet.
  if (bytes.size() < binary_size || bytes.size() >= binary_size + kFacetBytes) {
    throw InputError("truncated or corrupt: {} facets take {} bytes, but the file has {}. Export the model again.",
                     facet_count, binary_size, bytes.size());
  }
  if (facet_count == 0) throw InputError("has no faces. Export the model as a polygon mesh.");
  bytes.resize(binary_size);
  invert_materialise_flags(bytes);
}

}  // namespace texkiln::interchange
