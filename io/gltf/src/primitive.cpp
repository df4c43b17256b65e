#include "gltf/primitive.h"

#include "base/text.h"
#include "gltf/draco_primitive.h"
#include "gltf/format_errors.h"
#include "gltf/lighting_extension.h"
#include "texkiln/compute.h"

namespace texkiln::gltf {
namespace {

constexpr std::size_t kTrianglesPerTask = 1 << 14;

class AttributeReader {
 public:
  AttributeReader(const Document& document, const tinygltf::Primitive& source, std::map<std::string, Accessor> decoded,
                  bool is_morphed)
      : document_(document), source_(source), decoded_(std::move(decoded)), is_morphed_(is_morphed) {}

  /// Reads attribute `name`. All attributes must have the element count of the first one read.
  std::optional<Attribute> read_attribute(const std::string& name, std::initializer_list<int> component_counts) {
    if (!source_.attributes.contains(name)) return std::nullopt;
    return prefix_errors(name, [&] {
      Attribute attribute{validate_accessor(open_accessor(name), component_counts)};
      for (std::size_t i = 0; is_morphed_ && i < source_.targets.size(); ++i) {
        const auto target = source_.targets[i].find(name);
        if (target == source_.targets[i].end()) continue;
        attribute.morph_targets.push_back({i, prefix_errors(format_text("morph target {}", i), [&] {
                                             Accessor offsets = Accessor::open_by_index(document_, target->second);
                                             return name == "TANGENT"
                                                        ? validate_accessor(std::move(offsets), {3})
                                                        : validate_accessor(std::move(offsets), component_counts);
                                           })});
      }
      return attribute;
    });
  }

 private:
  Accessor open_accessor(const std::string& name) {
    if (const auto entry = decoded_.find(name); entry != decoded_.end()) return entry->second;
    const int index = source_.attributes.at(name);
    const tinygltf::Accessor& declared = document_.model.accessors[index];
    if (name == "POSITION" && declared.bufferView < 0 && !declared.sparse.isSparse) {
      throw_malformed("/accessors/{} has no data", index);
    }
    return Accessor::open_by_index(document_, index);
  }

  Accessor validate_accessor(Accessor accessor, std::initializer_list<int> component_counts) {
    accessor.require_components(component_counts);
    if (!vertex_count_) vertex_count_ = accessor.get_count();
    if (accessor.get_count() != *vertex_count_)
      throw_malformed("has {} elements, but POSITION has {}", accessor.get_count(), *vertex_count_);
    return accessor;
  }

  const Document& document_;
  const tinygltf::Primitive& source_;
  std::map<std::string, Accessor> decoded_;
  bool is_morphed_;
  std::optional<std::size_t> vertex_count_;
};

// Returns the index buffer offsets of the corners of triangle `i`.
Triangle get_corner_offsets(int mode, std::uint32_t i) {
  if (mode == TINYGLTF_MODE_TRIANGLE_STRIP) return {i, i + 1 + i % 2, i + 2 - i % 2};
  if (mode == TINYGLTF_MODE_TRIANGLE_FAN) return {i + 1, i + 2, 0};
  return {3 * i, 3 * i + 1, 3 * i + 2};
}

std::vector<Triangle> assemble_triangles(const Document& document, const tinygltf::Primitive& source) {
  std::optional<Accessor> indices;
  if (source.indices >= 0) {
    prefix_errors("indices", [&] {
      indices = Accessor::open_by_index(document, source.indices);
      indices->require_components({1});
      indices->require_unsigned_integers();
    });
  }
  std::vector<Triangle> triangles(count_declared_triangles(document.model, source));
  parallel_for_ranges(triangles.size(), kTrianglesPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const Triangle offsets = get_corner_offsets(source.mode, i);
      triangles[i] = indices ? Triangle{indices->read_index(offsets[0]), indices->read_index(offsets[1]),
                                        indices->read_index(offsets[2])}
                             : offsets;
    }
  });
  return triangles;
}

// Returns the referenced vertices in ascending order, and remaps `triangles` to index that list.
std::vector<std::uint32_t> compact_vertices(std::vector<Triangle>& triangles, std::size_t vertex_count) {
  if (triangles.empty()) return {};
  std::uint32_t min_index = triangles[0][0], max_index = min_index;
  for (const Triangle& triangle : triangles) {
    min_index = std::min({min_index, triangle[0], triangle[1], triangle[2]});
    max_index = std::max({max_index, triangle[0], triangle[1], triangle[2]});
  }
  if (max_index >= vertex_count) throw_malformed("index {} is out of range for {} vertices", max_index, vertex_count);

  std::vector<std::uint32_t> vertices;
  const auto remap_indices = [&](const auto& get_new_index) {
    for (Triangle& triangle : triangles)
      triangle = {get_new_index(triangle[0]), get_new_index(triangle[1]), get_new_index(triangle[2])};
  };
  const std::size_t range_size = std::size_t{max_index} - min_index + 1;
  // A remap table is fastest, unless few triangles span a large index range.
  if (range_size > 64 * triangles.size()) {
    for (const Triangle& triangle : triangles) vertices.insert(vertices.end(), triangle.begin(), triangle.end());
    std::ranges::sort(vertices);
    vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
    remap_indices([&](std::uint32_t vertex) -> std::uint32_t {
      return std::ranges::lower_bound(vertices, vertex) - vertices.begin();
    });
    return vertices;
  }
  std::vector<std::uint32_t> remap_table(range_size);
  for (const Triangle& triangle : triangles) {
    for (const std::uint32_t vertex : triangle) remap_table[vertex - min_index] = 1;
  }
  vertices.reserve(std::min(range_size, 3 * triangles.size()));
  for (std::size_t i = 0; i < range_size; ++i) {
    if (remap_table[i] == 0) continue;
    remap_table[i] = vertices.size();
    vertices.push_back(min_index + i);
  }
  if (vertices.size() != std::size_t{max_index} + 1)
    remap_indices([&](std::uint32_t vertex) { return remap_table[vertex - min_index]; });
  return vertices;
}

std::vector<SkinInfluences> read_influences(AttributeReader& reader) {
  std::vector<SkinInfluences> influences;
  while (true) {
    const std::size_t set = influences.size();
    const std::string joints_name = format_text("JOINTS_{}", set);
    const std::optional<Attribute> joints = reader.read_attribute(joints_name, {4});
    const std::optional<Attribute> weights = reader.read_attribute(format_text("WEIGHTS_{}", set), {4});
    if (!joints && !weights) return influences;
    if (!joints || !weights) throw_malformed("has only one of JOINTS_{0} and WEIGHTS_{0}", set);
    prefix_errors(joints_name, [&] { joints->values.require_unsigned_integers(); });
    influences.push_back({joints->values, weights->values});
  }
}

}  // namespace

std::uint64_t count_declared_triangles(const tinygltf::Model& model, const tinygltf::Primitive& primitive) {
  const auto positions = primitive.attributes.find("POSITION");
  if (primitive.mode < TINYGLTF_MODE_TRIANGLES || positions == primitive.attributes.end()) return 0;
  const std::uint64_t count = model.accessors[primitive.indices >= 0 ? primitive.indices : positions->second].count;
  if (primitive.mode != TINYGLTF_MODE_TRIANGLES) return count < 3 ? 0 : count - 2;
  if (count % 3 != 0) throw_malformed("index count {} is not a multiple of 3", count);
  return count / 3;
}

Primitive read_primitive(const Document& document, const tinygltf::Primitive& source, Deformations deformations) {
  const tinygltf::Value* compression = find_extension(source, "KHR_draco_mesh_compression");
  DracoPrimitive draco = compression != nullptr ? decode_draco(document, source, *compression) : DracoPrimitive{};
  AttributeReader reader(document, source, std::move(draco.attributes), deformations.is_morphed);

  Primitive primitive;
  primitive.positions = reader.read_attribute("POSITION", {3});
  primitive.normals = reader.read_attribute("NORMAL", {3});
  if (primitive.normals)
    primitive.tangents = reader.read_attribute("TANGENT", {4});  // glTF ignores tangents without normals.
  primitive.colors = reader.read_attribute("COLOR_0", {3, 4});
  if (primitive.colors)
    primitive.colors->values.set_normalized();  // Some exporters omit "normalized" on integer colours.
  primitive.vertex_light = reader.read_attribute(kVertexLightAttribute, {3});
  for (int set = 0; set < kMaxUvSets; ++set)
    primitive.uvs[set] = reader.read_attribute(format_text("TEXCOORD_{}", set), {2});
  if (deformations.is_skinned) primitive.influences = read_influences(reader);

  primitive.triangles = compression != nullptr ? std::move(draco.triangles) : assemble_triangles(document, source);
  primitive.source_vertices = compact_vertices(primitive.triangles, primitive.positions->values.get_count());
  return primitive;
}

}  // namespace texkiln::gltf
