// Unchanged data is copied verbatim from the source accessors: positions, joints, weights, morph targets and unknown
// attributes.
#include "primitive_writer.h"

#include "accessor_writer.h"
#include "base/text.h"
#include "gltf/draco_primitive.h"
#include "gltf/format_errors.h"
#include "gltf/lighting_extension.h"
#include "png_conversion.h"
#include "rig_writer.h"

namespace texkiln::exporter {
namespace {

using gltf::Accessor;
using gltf::ElementFormat;

constexpr const char* kDraco = "KHR_draco_mesh_compression";

/// The number of previous instances that each is compared with; unbounded, deduplication would be quadratic.
constexpr std::size_t kMaxCandidates = 4;

/// Gathers the elements `source_indices` of `source`. `as_floats` is for Draco, which may store floats as integers.
int add_remapped_attribute(GltfAsset& asset, const Accessor& source, std::span<const std::uint32_t> source_indices,
                           bool as_floats, bool has_bounds) {
  source.require_components({4, 3, 2, 1});
  const bool needs_conversion = as_floats && !source.get_format().is_float();
  const ElementFormat format = {needs_conversion ? TINYGLTF_COMPONENT_TYPE_FLOAT : source.get_format().component_type,
                                source.get_format().component_count, source.get_format().normalized};
  const std::size_t size = format.get_byte_size(), stride = compute_stride(format);
  std::string bytes(source_indices.size() * stride, '\0');
  for (std::size_t i = 0; i < source_indices.size(); ++i) {
    if (source_indices[i] >= source.get_count()) gltf::throw_malformed("has only {} elements", source.get_count());
    if (needs_conversion) {
      std::memcpy(&bytes[i * stride], source.read_floats(source_indices[i]).data(), size);
    } else {
      std::memcpy(&bytes[i * stride], source.get_element(source_indices[i]), size);
    }
  }
  return add_attribute(asset, std::move(bytes), format, has_bounds);
}

bool is_replaced(const std::string& name, const AttributeChanges& changes) {
  if (name == "NORMAL") return changes.normals;
  if (name == gltf::kVertexLightAttribute) return changes.vertex_light != VertexLight::kNone;
  if (name == "TANGENT") return changes.tangents || changes.drops_tangents;
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (changes.uvs[set] && name == format_text("TEXCOORD_{}", set)) return true;
  }
  return false;
}

}  // namespace

const PrimitiveWriter::CachedPrimitive& PrimitiveWriter::write_primitive(std::uint32_t part,
                                                                         const PrimitiveLocation& location,
                                                                         std::span<const Vec4> tangents,
                                                                         const AttributeChanges& changes,
                                                                         const std::optional<AtlasRect>& rect) {
  const bool needs_rewrite = trace_ == nullptr || changes != AttributeChanges{};
  PrimitiveGeometry surface =
      needs_rewrite ? builder_.build_geometry(part, changes, tangents, rect) : PrimitiveGeometry{};
  std::deque<Candidate>& candidates = candidates_[{location.mesh, location.primitive}];
  for (const Candidate& candidate : candidates) {
    if (candidate.primitive->changes == changes && is_equivalent(candidate.surface, surface))
      return *candidate.primitive;
  }

  if (needs_rewrite && surface.indices.size() / 3 < scene_.parts[part].triangle_count) {
    asset_.add_warning(format_text("\"{}\" has faces whose positions are not finite; they are omitted",
                                   get_object_name(scene_, scene_.parts[part].object)));
  }
  Json primitive = asset_.root["meshes"][location.mesh]["primitives"][location.primitive];
  if (!surface.indices.empty()) {
    if (trace_ == nullptr) {
      add_obj_attributes(surface, changes, primitive);
    } else {
      gltf::prefix_errors(format_text("/meshes/{}/primitives/{}", location.mesh, location.primitive),
                          [&] { copy_attributes(location, surface, changes, primitive); });
    }
    add_new_attributes(surface, primitive);
  } else if (needs_rewrite) {
    primitive = nullptr;
  }
  cache_.push_back({std::move(primitive), changes});
  if (trace_ != nullptr) candidates.push_front({&cache_.back(), std::move(surface)});
  if (candidates.size() > kMaxCandidates) candidates.pop_back();
  return cache_.back();
}

void PrimitiveWriter::copy_attributes(const PrimitiveLocation& location, const PrimitiveGeometry& surface,
                                      const AttributeChanges& changes, Json& primitive) {
  const gltf::Document& document = trace_->document;
  const tinygltf::Primitive& source = document.model.meshes[location.mesh].primitives[location.primitive];
  const tinygltf::Value* compression = gltf::find_extension(source, kDraco);
  const auto copy_accessors = [&](const Json& attributes, const std::map<std::string, Accessor>& decoded) {
    Json copies = Json::object();
    for (auto attribute = attributes.begin(); attribute != attributes.end(); ++attribute) {
      const std::string& name = attribute.key();
      if (is_replaced(name, changes)) continue;
      const int index = *attribute;
      const bool is_float = document.model.accessors[index].componentType == TINYGLTF_COMPONENT_TYPE_FLOAT;
      // Engines ignore attributes that start with an underscore.
      copies[changes.hides_colors && name.starts_with("COLOR_") ? "_" + name : name] = gltf::prefix_errors(name, [&] {
        const Accessor values = decoded.contains(name) ? decoded.at(name) : Accessor::open_by_index(document, index);
        return add_remapped_attribute(asset_, values, surface.source_indices, is_float, name == "POSITION");
      });
    }
    return copies;
  };

  primitive["attributes"] = copy_accessors(
      primitive["attributes"], compression != nullptr ? gltf::decode_draco(document, source, *compression).attributes
                                                      : std::map<std::string, Accessor>());
  for_each_json_match(primitive, "targets/*", [&](Json& target) {
    target = copy_accessors(target, {});
    if (target.empty())
      target["POSITION"] = add_float_attribute(asset_, std::vector<Vec3>(surface.source_indices.size()), true);
  });
  primitive.erase("mode");
  if (!primitive.contains("extensions")) return;
  Json& extensions = primitive["extensions"];
  extensions.erase(kDraco);
  for (auto entry = extensions.begin(); entry != extensions.end(); ++entry) {
    if (entry.key() == "KHR_materials_variants") continue;
    asset_.add_warning(format_text("vertices were reindexed, but the data of {} was not updated", entry.key()));
  }
  if (extensions.empty()) primitive.erase("extensions");
}

void PrimitiveWriter::add_obj_attributes(const PrimitiveGeometry& surface, const AttributeChanges& changes,
                                         Json& primitive) {
  const Mesh& mesh = scene_.mesh;
  std::vector<Vec4> colors;
  for (const std::uint32_t vertex : surface.scene_indices) {
    if (mesh.colors.empty() || changes.hides_colors) break;
    const Vec4 color = mesh.colors[vertex];
    colors.push_back(
        {saturate_value(color.x), saturate_value(color.y), saturate_value(color.z), saturate_value(color.w)});
  }
  if (!surface.weights.empty()) add_joint_weights(surface.weights, 0, primitive, asset_);
  primitive["attributes"]["POSITION"] = add_float_attribute(asset_, surface.positions, true);
  if (!colors.empty()) primitive["attributes"]["COLOR_0"] = add_float_attribute(asset_, colors);
}

void PrimitiveWriter::add_new_attributes(const PrimitiveGeometry& surface, Json& primitive) {
  primitive["indices"] = add_indices(asset_, surface.indices, surface.source_indices.size());
  Json& attributes = primitive["attributes"];
  if (!surface.normals.empty()) attributes["NORMAL"] = add_float_attribute(asset_, surface.normals);
  if (!surface.light.empty()) attributes[gltf::kVertexLightAttribute] = add_float_attribute(asset_, surface.light);
  if (!surface.lit_colors.empty()) attributes["COLOR_0"] = add_float_attribute(asset_, surface.lit_colors);
  if (!surface.tangents.empty()) attributes["TANGENT"] = add_float_attribute(asset_, surface.tangents);
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (!surface.uvs[set].empty())
      attributes[format_text("TEXCOORD_{}", set)] = add_float_attribute(asset_, surface.uvs[set]);
  }
}

}  // namespace texkiln::exporter
