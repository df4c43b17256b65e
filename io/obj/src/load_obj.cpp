// The text is parsed in two passes over parallel chunks: first vertex data and face counts, then faces, which need
// all vertices for index validation and triangulation.
#include "obj/load_obj.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "assemble_scene.h"
#include "base/text.h"
#include "face_parser.h"
#include "file/importer.h"
#include "materials.h"
#include "obj/conventions.h"
#include "obj/limits.h"
#include "obj/tokenizer.h"
#include "texkiln/compute.h"
#include "texkiln/error.h"
#include "vertex_data.h"

namespace texkiln {
namespace obj {
namespace {

constexpr std::size_t kChunkBytes = 1 << 18;

class ChunkedSource {
 public:
  ChunkedSource(InputFiles& inputs, const std::filesystem::path& path)
      : path_(path), text_(read_text(inputs, path, kMaxObjBytes)), chunks_(split_into_chunks(text_, kChunkBytes)) {}

  std::size_t get_chunk_count() const { return chunks_.size(); }

  /// Calls `body` on each chunk in parallel. Rethrows the first ParseError in file order as an InputError.
  void for_each_chunk(const std::function<void(std::size_t, StatementReader&)>& body) const {
    // Count lines only for the reported error: a file with decimal commas fails in every chunk.
    struct ChunkError {
      ParseError cause;
      std::size_t chunk, line;
    };
    try {
      parallel_for_each(chunks_.size(), [&](std::size_t chunk) {
        StatementReader statements(chunks_[chunk]);
        try {
          body(chunk, statements);
        } catch (const ParseError& error) {
          throw ChunkError{error, chunk, statements.get_line_number()};
        }
      });
    } catch (const ChunkError& error) {
      const std::size_t line_offset = std::count(text_.data(), chunks_[error.chunk].data(), '\n');
      throw InputError(format_line_error(path_, line_offset + error.line, error.cause.what()));
    }
  }

 private:
  std::filesystem::path path_;
  std::string text_;
  std::vector<std::string_view> chunks_;
};

struct ParsedObj {
  VertexData vertices;
  FaceData faces;
  std::vector<FaceChunk> chunks;
  Vec3 origin;
};

struct VertexPassResult {
  VertexChunk vertices;
  FaceCounts face_counts;
  bool has_other_statements = false;
  VertexCounts preceding_vertices;
  FaceCounts preceding_faces;
};

VertexPassResult read_vertices(StatementReader& statements) {
  VertexPassResult result;
  while (statements.read_next()) {
    if (result.vertices.read_statement(statements)) continue;
    result.has_other_statements = true;
    if (statements.get_keyword() == "f") result.face_counts.count_face(statements);
  }
  return result;
}

ParsedObj parse_obj(InputFiles& inputs, const std::filesystem::path& path) {
  const ChunkedSource source(inputs, path);
  std::vector<VertexPassResult> results(source.get_chunk_count());
  source.for_each_chunk(
      [&](std::size_t chunk, StatementReader& statements) { results[chunk] = read_vertices(statements); });

  VertexCounts total;
  FaceCounts face_total;
  OriginChooser origin_chooser;
  bool has_colors = false;
  for (VertexPassResult& chunk : results) {
    chunk.preceding_vertices = total;
    chunk.preceding_faces = face_total;
    origin_chooser.add_positions(chunk.vertices.origin_chooser);
    has_colors |= !chunk.vertices.colors.empty();
    const VertexCounts counts = chunk.vertices.get_counts();
    total = {total.positions + counts.positions, total.uvs + counts.uvs, total.normals + counts.normals};
    face_total = {face_total.faces + chunk.face_counts.faces, face_total.triangles + chunk.face_counts.triangles};
  }
  check_count(path.string(), std::max({total.positions, total.uvs, total.normals}), kMaxVertices, "vertices");
  check_count(path.string(), face_total.triangles, kMaxTriangles, "triangles");
  ParsedObj parsed = {{}, {face_total, total}, std::vector<FaceChunk>(results.size()), origin_chooser.choose_origin()};
  parsed.vertices.resize_arrays(total, has_colors);
  parallel_for_each(results.size(), [&](std::size_t chunk) {
    parsed.vertices.store_chunk(std::exchange(results[chunk].vertices, {}), results[chunk].preceding_vertices,
                                parsed.origin);
  });
  decode_colors(parsed.vertices.colors);

  source.for_each_chunk([&](std::size_t chunk, StatementReader& statements) {
    const VertexPassResult& result = results[chunk];
    if (!result.has_other_statements) return;
    parsed.chunks[chunk] =
        read_faces(statements, parsed.vertices, result.preceding_vertices, result.preceding_faces, parsed.faces);
  });
  return parsed;
}

/// Returns a summary such as `2 "l" (lines), 1 "curv"`; empty if no statement was skipped.
std::string describe_skipped_statements(const std::vector<FaceChunk>& chunks) {
  constexpr int kMaxKeywords = 8;
  std::map<std::string_view, std::size_t> counts;
  for (const FaceChunk& chunk : chunks) {
    for (const auto& [keyword, count] : chunk.skipped_counts) counts[keyword] += count;
  }
  std::string list;
  int keyword_count = 0;
  for (const auto& [keyword, count] : counts) {
    if (++keyword_count > kMaxKeywords) return list + " and more";
    const std::string_view note = keyword == "p" ? " (points)" : keyword == "l" ? " (lines)" : "";
    list += format_text("{}{} {}{}", list.empty() ? "" : ", ", count, quote_text(keyword), note);
  }
  return list;
}

}  // namespace
}  // namespace obj

Scene load_obj(const std::filesystem::path& path, const std::shared_ptr<InputFiles>& inputs) {
  obj::ParsedObj parsed = obj::parse_obj(*inputs, path);
  Scene scene = {.name = path.string(), .missing_normals = MissingNormals::kSmoothed, .origin = parsed.origin};
  obj::assemble_scene(parsed.vertices, std::move(parsed.faces), parsed.chunks, scene);
  if (scene.parts.empty()) {
    throw InputError("{}: has no faces (\"f\" lines). Export the model as a polygon mesh.", scene.name);
  }
  if (const std::string skipped = obj::describe_skipped_statements(parsed.chunks); !skipped.empty()) {
    scene.warnings.push_back(format_text("{}: only faces are read. Skipped statements: {}.", scene.name, skipped));
  }
  std::vector<std::string> mtllib_arguments;
  for (const obj::FaceChunk& chunk : parsed.chunks) {
    mtllib_arguments.insert(mtllib_arguments.end(), chunk.mtllib_arguments.begin(), chunk.mtllib_arguments.end());
  }
  obj::define_materials(inputs, path, mtllib_arguments, scene);
  return scene;
}

Importer make_obj_importer() { return {{".obj"}, load_obj}; }

}  // namespace texkiln
