#include "ply_reader.h"

#include <algorithm>
#include <utility>

#include "base/decode_text.h"
#include "base/parallel_arrays.h"
#include "obj/tokenizer.h"
#include "ply_records.h"
#include "scene/scene_editing.h"
#include "texkiln/read_file.h"
#include "triangulate_mesh.h"

namespace texkiln::interchange {
namespace {

using Column = std::optional<std::size_t>;  // An index in PlyElement::properties.

Column find_column(const PlyElement& element, std::initializer_list<std::string_view> names, bool is_list = false) {
  const auto match = std::ranges::find_if(element.properties, [&](const PlyProperty& property) {
    return property.count_type.has_value() == is_list && std::ranges::contains(names, property.name);
  });
  return match == element.properties.end() ? Column() : match - element.properties.begin();
}

Vec2 convert_uv(double u, double v) { return {static_cast<float>(u), static_cast<float>(1 - v)}; }

class ColorColumns {
 public:
  explicit ColorColumns(const PlyElement& element)
      : element_(element),
        columns_{find_column(element, {"red", "r", "diffuse_red"}),
                 find_column(element, {"green", "g", "diffuse_green"}),
                 find_column(element, {"blue", "b", "diffuse_blue"}),
                 find_column(element, {"alpha", "a", "diffuse_alpha"})} {}

  void append_color(const PlyRecordReader& record, std::vector<Vec4>& colors) const {
    if (!columns_[0] || !columns_[1] || !columns_[2]) return;
    const auto read_channel = [&](Column column) {
      if (!column) return 1.0F;
      const PlyType type = element_.properties[*column].type;
      const double range = type >= PlyType::kFloat32 ? 1 : type == PlyType::kUint16 ? 65535 : 255;
      return static_cast<float>(record.get_values(*column)[0] / range);
    };
    colors.push_back(
        {read_channel(columns_[0]), read_channel(columns_[1]), read_channel(columns_[2]), read_channel(columns_[3])});
  }

 private:
  const PlyElement& element_;
  std::array<Column, 4> columns_;
};

/// The data of one PlyBlock.
struct VertexBlock {
  std::vector<Double3> exact_positions;
  std::vector<Vec3> positions, normals;
  std::vector<Vec2> uvs;
  std::vector<Vec4> colors;
  OriginChooser origin_chooser;
};

struct FaceBlock {
  std::vector<std::uint32_t> corner_counts, indices, textures;
  std::vector<Vec2> uvs;
  std::vector<Vec4> colors;
};

class PlyReader {
 public:
  PlyReader(const PlyHeader& header, std::string_view body) : header_(header), body_(body, header.encoding) {}

  SourceModel read_model() {
    for (const PlyElement& element : header_.elements) {
      if (element.properties.empty() || element.count == 0) continue;
      if (element.name == "vertex") {
        read_vertices(element);
      } else if (element.name == "face") {
        read_faces(element);
      } else if (element.name == "tristrips") {
        read_strips(element);
      } else {
        read_blocks<FaceBlock>(element, [](const PlyRecordReader&, FaceBlock&) {});
      }
    }
    if (body_.has_more_records())
      throw InputError("has more data than its header declares. Correct the element counts, or export it again.");
    return assemble_model();
  }

 private:
  /// Calls `read(record, block)` for each record, in parallel.
  template <typename Block, typename Read>
  std::vector<Block> read_blocks(const PlyElement& element, const Read& read) {
    const std::vector<PlyBlock> sources = body_.split_records(element);
    const auto read_block = [&](ArrayBlock task) {
      auto [bytes, index, end] = sources[task.index];
      PlyRecordReader record(bytes, header_.encoding);
      Block block;
      try {
        for (; index < end; ++index) {
          record.read_record(element);
          read(record, block);
        }
      } catch (const obj::ParseError& error) {
        throw InputError("{} record {} of {}: {}", obj::quote_text(element.name), index + 1, element.count,
                         error.what());
      }
      return block;
    };
    return map_blocks(sources.size(), read_block, 1);
  }

  void read_vertices(const PlyElement& element) {
    const Column x = find_column(element, {"x"}), y = find_column(element, {"y"}), z = find_column(element, {"z"});
    const Column nx = find_column(element, {"nx"}), ny = find_column(element, {"ny"}),
                 nz = find_column(element, {"nz"});
    const Column u = find_column(element, {"s", "u", "texture_s", "texture_u"}),
                 v = find_column(element, {"t", "v", "texture_t", "texture_v"});
    if (!x || !y || !z) throw InputError("the vertex element lacks x, y or z. Export the model again.");
    if (!mesh_.positions.empty()) throw InputError("has two vertex elements. Export the model again.");
    if (element.count > kMaxVertices) throw InputError("more than {} vertices. Split the model.", kMaxVertices);
    const ColorColumns colors(element);
    auto blocks = read_blocks<VertexBlock>(element, [&](const PlyRecordReader& record, VertexBlock& block) {
      const auto get_value = [&](Column column) { return record.get_values(*column)[0]; };
      block.origin_chooser.add_position(block.exact_positions.emplace_back(get_value(x), get_value(y), get_value(z)));
      if (nx && ny && nz) block.normals.push_back(to_float({get_value(nx), get_value(ny), get_value(nz)}));
      if (u && v) block.uvs.push_back(convert_uv(get_value(u), get_value(v)));
      colors.append_color(record, block.colors);
    });
    // Georeferenced scans have double coordinates, which must be rebased before they are rounded.
    OriginChooser chooser;
    for (const VertexBlock& block : blocks) chooser.add_positions(block.origin_chooser);
    origin_ = to_double(chooser.choose_origin());
    const auto round_positions = [&](ArrayBlock task) {
      VertexBlock& block = blocks[task.index];
      block.positions.reserve(block.exact_positions.size());
      for (const Double3& position : std::exchange(block.exact_positions, {}))
        block.positions.push_back(to_float(position - origin_));
    };
    parallel_for_blocks(blocks.size(), round_positions, 1);
    concatenate_into(blocks, &VertexBlock::positions, mesh_.positions);
    concatenate_into(blocks, &VertexBlock::normals, mesh_.normals);
    concatenate_into(blocks, &VertexBlock::uvs, mesh_.uvs[0]);
    concatenate_into(blocks, &VertexBlock::colors, mesh_.colors);
  }

  std::size_t find_index_column(const PlyElement& element) const {
    const Column column = find_column(element, {"vertex_indices", "vertex_index"}, true);
    if (!column) throw InputError("the {} element has no vertex_indices list. Export the model again.", element.name);
    if (!mesh_.corner_counts.empty()) throw InputError("has two elements with faces. Export the model again.");
    if (element.count > kMaxTriangles) throw InputError("more than {} faces. Split the model.", kMaxTriangles);
    return *column;
  }

  void read_faces(const PlyElement& element) {
    const std::size_t index_column = find_index_column(element);
    const Column uv_column = find_column(element, {"texcoord"}, true), texture = find_column(element, {"texnumber"});
    const ColorColumns colors(element);
    store_faces(read_blocks<FaceBlock>(element, [&](const PlyRecordReader& record, FaceBlock& block) {
      const std::span<const double> indices = record.get_values(index_column);
      block.corner_counts.push_back(indices.size());
      for (const double index : indices) block.indices.push_back(convert_to_index(index));
      colors.append_color(record, block.colors);
      if (texture) {
        const double number = record.get_values(*texture)[0];
        block.textures.push_back(number < 0 ? UINT32_MAX : convert_to_index(number));
      }
      if (!uv_column) return;
      const std::span<const double> uvs = record.get_values(*uv_column);
      if (!uvs.empty() && uvs.size() != 2 * indices.size()) {
        throw obj::ParseError("texcoord has {} numbers, expected {}. Export the model again.", uvs.size(),
                              2 * indices.size());
      }
      for (std::size_t i = 0; i < uvs.size(); i += 2) block.uvs.push_back(convert_uv(uvs[i], uvs[i + 1]));
      block.uvs.resize(block.indices.size());
    }));
  }

  void read_strips(const PlyElement& element) {
    const std::size_t index_column = find_index_column(element);
    store_faces(read_blocks<FaceBlock>(element, [&](const PlyRecordReader& record, FaceBlock& block) {
      const std::span<const double> indices = record.get_values(index_column);
      std::size_t length = 0;
      for (std::size_t i = 0; i < indices.size(); ++i) {
        length = indices[i] == -1 ? 0 : length + 1;  // -1 restarts the strip.
        if (length < 3) continue;
        const bool is_reversed = length % 2 == 0;
        for (const std::size_t corner : {is_reversed ? i - 1 : i - 2, is_reversed ? i - 2 : i - 1, i})
          block.indices.push_back(convert_to_index(indices[corner]));
        block.corner_counts.push_back(3);
      }
    }));
  }

  void store_faces(std::vector<FaceBlock> blocks) {
    std::size_t corner_count = 0;
    for (const FaceBlock& block : blocks) corner_count += block.indices.size();
    if (corner_count > 3 * kMaxTriangles) throw InputError("more than {} triangles. Split the model.", kMaxTriangles);
    concatenate_into(blocks, &FaceBlock::corner_counts, mesh_.corner_counts);
    concatenate_into(blocks, &FaceBlock::indices, mesh_.indices);
    concatenate_into(blocks, &FaceBlock::textures, face_textures_);
    concatenate_into(blocks, &FaceBlock::uvs, corner_uvs_);
    concatenate_into(blocks, &FaceBlock::colors, face_colors_);
  }

  /// Returns one mesh per texture and a last one for untextured faces, with one vertex per corner.
  std::vector<SourceMesh> split_corners() const {
    const std::size_t texture_count = header_.texture_names.size();
    std::vector<SourceMesh> meshes(texture_count + 1);
    std::size_t corner = 0;
    for (std::size_t face = 0; face < mesh_.corner_counts.size(); ++face) {
      SourceMesh& mesh =
          meshes[face_textures_.empty() ? 0 : std::min<std::size_t>(face_textures_[face], texture_count)];
      mesh.corner_counts.push_back(mesh_.corner_counts[face]);
      for (const std::size_t end = corner + mesh_.corner_counts[face]; corner < end; ++corner) {
        const std::uint32_t index = mesh_.indices[corner];
        check_vertex_index(index, mesh_.positions.size());
        mesh.indices.push_back(mesh.positions.size());
        mesh.positions.push_back(mesh_.positions[index]);
        if (!mesh_.normals.empty()) mesh.normals.push_back(mesh_.normals[index]);
        if (!mesh_.colors.empty() || !face_colors_.empty())
          mesh.colors.push_back(mesh_.colors.empty() ? face_colors_[face] : mesh_.colors[index]);
        if (!corner_uvs_.empty() || !mesh_.uvs[0].empty())
          mesh.uvs[0].push_back(corner_uvs_.empty() ? mesh_.uvs[0][index] : corner_uvs_[corner]);
      }
    }
    return meshes;
  }

  SourceModel assemble_model() {
    SourceModel model;
    if (corner_uvs_.empty() && face_colors_.empty() && face_textures_.empty()) {
      model.meshes.push_back(std::move(mesh_));
    } else {
      model.meshes = split_corners();
    }
    SourceObject& object = model.objects.emplace_back();
    std::ranges::copy(std::array{origin_.x, origin_.y, origin_.z}, &object.world_from_object(0, 3));
    for (std::uint32_t i = 0; i < model.meshes.size(); ++i) {
      object.meshes.push_back(i);
      if (i >= header_.texture_names.size() || model.meshes[i].uvs[0].empty()) continue;
      model.meshes[i].material = model.materials.size();
      model.meshes[i].colors.clear();  // A scan's texture and vertex colours both contain its albedo.
      model.materials.emplace_back().textures[kBaseColor].name = header_.texture_names[i];
    }
    return model;
  }

  const PlyHeader& header_;
  PlyRecordReader body_;
  SourceMesh mesh_;
  Double3 origin_;
  std::vector<Vec2> corner_uvs_;
  std::vector<Vec4> face_colors_;
  std::vector<std::uint32_t> face_textures_;
};

}  // namespace

SourceModel read_ply(std::string bytes) {
  const std::string text = std::move(bytes);
  const bool has_byte_order_mark = static_cast<unsigned char>(text[0]) >= 0xEF;
  const std::string decoded = has_byte_order_mark ? decode_text(text, "the text") : "";
  std::string_view body = has_byte_order_mark ? decoded : text;
  const PlyHeader header = consume_ply_header(body);
  SourceModel model = PlyReader(header, body).read_model();
  if (header.encoding == PlyEncoding::kAscii && !body.empty() && obj::is_digit(body.back()))
    model.warnings.emplace_back("the last line has no line ending, so its last number may be truncated.");
  return model;
}

}  // namespace texkiln::interchange
