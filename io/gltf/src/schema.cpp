#include "gltf/schema.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

#include "base/text.h"
#include "gltf/format_errors.h"
#include "gltf/lighting_extension.h"

namespace texkiln::gltf {
namespace {

using Json = nlohmann::json;

constexpr int kMaxNestingDepth = 256;

struct ValueRule {
  std::string description;
  std::function<bool(Json&)> validate_value;
};

ValueRule make_integer_rule(std::uint64_t limit, std::string description) {
  return {std::move(description), [limit](Json& value) {
            if (!value.is_number()) return false;
            const double number = value.get<double>();
            if (number < 0 || number >= static_cast<double>(limit) || number != std::floor(number)) return false;
            value = static_cast<std::uint64_t>(number);
            return true;
          }};
}

ValueRule make_bit_width_rule(int bit_count) {
  return make_integer_rule(std::uint64_t{1} << bit_count, format_text("an integer in [0, 2^{})", bit_count));
}

ValueRule make_enum_rule(const Json& choices) {
  return {"one of " + choices.dump(), [choices](Json& value) {
            const auto match = std::find(choices.begin(), choices.end(), value);
            if (match != choices.end()) value = *match;
            return match != choices.end();
          }};
}

// Within extensions, tinygltf would truncate a number without a decimal point to an int.
bool coerce_float(Json& value) {
  if (!value.is_number()) return false;
  value = value.get<double>();
  return std::abs(value.get<double>()) <= std::numeric_limits<float>::max();
}

ValueRule make_array_rule(std::size_t count) {
  return {format_text("an array of {} numbers", count), [count](Json& value) {
            return value.is_array() && value.size() == count && std::all_of(value.begin(), value.end(), coerce_float);
          }};
}

bool matches_pattern(std::string_view pattern, std::string_view key) {
  const std::size_t wildcard = pattern.find('*');
  return key.starts_with(pattern.substr(0, wildcard)) && key.ends_with(pattern.substr(wildcard + 1));
}

class SchemaValidator {
 public:
  explicit SchemaValidator(Json& root) : root_(root) {}

  /// Applies `rule` at `path`, where "#" matches all array elements, "*" is a key wildcard, and "!" marks a required
  /// key.
  void check_path(const std::string& path, const ValueRule& rule) { visit_value(root_, path, rule); }

  ValueRule make_index_rule(const char* array) const {
    const std::size_t count = root_.contains(array) ? root_[array].size() : 0;
    return make_integer_rule(count, format_text("an index into \"{}\", which has {} entries", array, count));
  }

  const ValueRule number = {"a number", coerce_float};
  const ValueRule string = {"a string", [](Json& value) { return value.is_string(); }};
  const ValueRule boolean = {"true or false", [](Json& value) { return value.is_boolean(); }};
  const ValueRule object = {"an object", [](Json& value) { return value.is_object(); }};
  // For values that tinygltf stores as int and as size_t, respectively.
  const ValueRule integer = make_bit_width_rule(31), size = make_bit_width_rule(40);

 private:
  void visit_value(Json& value, std::string_view path, const ValueRule& rule) {
    if (path.empty()) {
      if (!rule.validate_value(value)) throw_mismatch(value, rule.description);
      return;
    }
    std::string_view segment = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(segment.size() + 1, path.size()));
    const auto visit_child = [&](std::string_view key, Json& child) {
      const std::size_t length = json_pointer_.size();
      json_pointer_.append("/").append(key);
      visit_value(child, path, rule);
      json_pointer_.resize(length);
    };

    if (segment == "#") {
      if (!value.is_array()) throw_mismatch(value, "an array");
      for (std::size_t i = 0; i < value.size(); ++i) visit_child(std::to_string(i), value[i]);
      return;
    }
    if (!value.is_object()) throw_mismatch(value, object.description);
    if (segment.find('*') != std::string_view::npos) {
      for (auto member = value.begin(); member != value.end(); ++member) {
        if (matches_pattern(segment, member.key())) visit_child(member.key(), *member);
      }
      return;
    }
    const bool is_required = segment.ends_with('!');
    segment.remove_suffix(is_required ? 1 : 0);
    if (const auto member = value.find(segment); member != value.end()) {
      visit_child(segment, *member);
    } else if (is_required) {
      throw_malformed("{}/{} is missing", json_pointer_, segment);
    }
  }

  [[noreturn]] void throw_mismatch(const Json& value, std::string_view expected) const {
    constexpr std::size_t kMaxExcerptLength = 60;
    const std::string excerpt = value.dump(-1, ' ', /*ensure_ascii=*/true);
    throw_malformed("{} is {}{}, but must be {}", json_pointer_, excerpt.substr(0, kMaxExcerptLength),
                    excerpt.size() > kMaxExcerptLength ? "..." : "", expected);
  }

  Json& root_;
  std::string json_pointer_;
};

void check_nesting(const Json& value, int depth) {
  if (!value.is_structured()) return;
  if (depth > kMaxNestingDepth) {
    throw InputError("the JSON nesting depth exceeds {}. Export it without extras.", kMaxNestingDepth);
  }
  for (const Json& child : value) check_nesting(child, depth + 1);
}

void check_buffers(SchemaValidator& schema) {
  schema.check_path("buffers/#/byteLength!", schema.size);
  schema.check_path("buffers/#/uri", schema.string);

  const std::string view = "bufferViews/#/", meshopt = view + "extensions/*_meshopt_compression/";
  for (const std::string& range : {view, meshopt}) {
    schema.check_path(range + "buffer!", schema.make_index_rule("buffers"));
    for (const char* key : {"byteOffset", "byteLength!"})
      schema.check_path(range + key, range == view ? schema.size : schema.integer);
  }
  schema.check_path(view + "byteStride", make_integer_rule(253, "at most 252"));
  schema.check_path(meshopt + "byteStride!", make_integer_rule(257, "at most 256"));
  schema.check_path(meshopt + "count!", schema.integer);
  schema.check_path(meshopt + "mode!", make_enum_rule({"ATTRIBUTES", "TRIANGLES", "INDICES"}));
  schema.check_path(meshopt + "filter", make_enum_rule({"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"}));
}

void check_accessors(SchemaValidator& schema) {
  schema.check_path("accessors/#/bufferView", schema.make_index_rule("bufferViews"));
  schema.check_path("accessors/#/byteOffset", schema.size);
  schema.check_path("accessors/#/count!", schema.size);
  schema.check_path("accessors/#/normalized", schema.boolean);
  schema.check_path("accessors/#/componentType!", make_enum_rule({5120, 5121, 5122, 5123, 5125, 5126}));
  schema.check_path("accessors/#/type!", make_enum_rule({"SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"}));
  schema.check_path("accessors/#/sparse/count!", schema.integer);
  schema.check_path("accessors/#/sparse/indices!/componentType!", make_enum_rule({5121, 5123, 5125}));
  for (const std::string array : {"accessors/#/sparse/indices!/", "accessors/#/sparse/values!/"}) {
    schema.check_path(array + "bufferView!", schema.make_index_rule("bufferViews"));
    schema.check_path(array + "byteOffset", schema.integer);
  }
}

void check_meshes(SchemaValidator& schema) {
  const std::string primitive = "meshes/#/primitives/#/";
  for (const char* key : {"attributes!/*", "indices", "targets/#/*"})
    schema.check_path(primitive + key, schema.make_index_rule("accessors"));
  schema.check_path(primitive + "material", schema.make_index_rule("materials"));
  schema.check_path(primitive + "mode", make_integer_rule(7, "from 0 to 6"));
  schema.check_path(primitive + "extensions/KHR_draco_mesh_compression/bufferView!",
                    schema.make_index_rule("bufferViews"));
  schema.check_path(primitive + "extensions/KHR_draco_mesh_compression/attributes!/*", schema.integer);
  schema.check_path("meshes/#/weights/#", schema.number);
}

void check_nodes(SchemaValidator& schema) {
  schema.check_path("scene", schema.make_index_rule("scenes"));
  for (const char* path : {"scenes/#/nodes/#", "nodes/#/children/#", "skins/#/joints!/#"}) {
    schema.check_path(path, schema.make_index_rule("nodes"));
  }
  schema.check_path("nodes/#/mesh", schema.make_index_rule("meshes"));
  schema.check_path("nodes/#/skin", schema.make_index_rule("skins"));
  schema.check_path("nodes/#/camera", schema.make_index_rule("cameras"));
  schema.check_path("nodes/#/matrix", make_array_rule(16));
  schema.check_path("nodes/#/translation", make_array_rule(3));
  schema.check_path("nodes/#/rotation", make_array_rule(4));
  schema.check_path("nodes/#/scale", make_array_rule(3));
  schema.check_path("nodes/#/weights/#", schema.number);
  schema.check_path("nodes/#/extensions/EXT_mesh_gpu_instancing/attributes!/*", schema.make_index_rule("accessors"));
  schema.check_path("nodes/#/extensions/KHR_node_visibility/visible", schema.boolean);
  schema.check_path("skins/#/inverseBindMatrices", schema.make_index_rule("accessors"));

  schema.check_path("cameras/#/type!", make_enum_rule({"perspective", "orthographic"}));
  for (const std::string key : {"yfov!", "znear!", "zfar"})
    schema.check_path("cameras/#/perspective/" + key, schema.number);
  for (const std::string key : {"xmag!", "ymag!", "znear!", "zfar!"}) {
    schema.check_path("cameras/#/orthographic/" + key, schema.number);
  }
}

void check_lights(SchemaValidator& schema) {
  schema.check_path("nodes/#/extensions/KHR_lights_punctual/light!", schema.integer);
  const std::string light = "extensions/KHR_lights_punctual/lights/#/";
  schema.check_path(light + "type!", make_enum_rule({"directional", "point", "spot"}));
  schema.check_path(light + "color", make_array_rule(3));
  for (const char* key : {"intensity", "range", "spot/innerConeAngle", "spot/outerConeAngle"})
    schema.check_path(light + key, schema.number);
}

void check_baked_lighting(SchemaValidator& schema) {
  const std::string extension = format_text("extensions/{}/", kLightingExtension);
  const std::string node = "nodes/#/" + extension, material = "materials/#/" + extension;
  schema.check_path(extension + "version!", {format_text("{}; a later version needs a later texkiln", kLightingVersion),
                                             [](Json& value) { return value == kLightingVersion; }});
  schema.check_path(node + "light", schema.integer);
  schema.check_path(node + "mode", make_enum_rule({"baked", "indirect", "live"}));
  schema.check_path(node + "maskChannel", make_enum_rule({0, 1, 2, 3}));
  schema.check_path(node + "atlasRect/texCoord!", make_enum_rule({0, 1, 2, 3}));
  for (const char* key : {"scale!", "offset!"}) schema.check_path(node + "atlasRect/" + key, make_array_rule(2));
  schema.check_path(material + "encoding", make_enum_rule({"rgbe"}));
  for (const std::string& path : {node + "added", material + "vertexLight", material + "defaultMaterial"})
    schema.check_path(path, schema.boolean);
}

void check_materials(SchemaValidator& schema) {
  const std::string material = "materials/#/", pbr = material + "pbrMetallicRoughness/";
  schema.check_path(material + "alphaMode", make_enum_rule({"OPAQUE", "MASK", "BLEND"}));
  schema.check_path(material + "doubleSided", schema.boolean);
  schema.check_path(material + "emissiveFactor", make_array_rule(3));
  schema.check_path(material + "extensions/KHR_materials_*", schema.object);
  for (const char* key : {"alphaCutoff", "normalTexture/scale", "occlusionTexture/strength",
                          "extensions/KHR_materials_emissive_strength/emissiveStrength",
                          "extensions/KHR_materials_transmission/transmissionFactor"}) {
    schema.check_path(material + key, schema.number);
  }
  schema.check_path(pbr + "baseColorFactor", make_array_rule(4));
  for (const char* key : {"metallicFactor", "roughnessFactor"}) schema.check_path(pbr + key, schema.number);

  const std::string spec_gloss = material + "extensions/KHR_materials_pbrSpecularGlossiness/";
  schema.check_path(spec_gloss + "diffuseFactor", make_array_rule(4));
  schema.check_path(spec_gloss + "specularFactor", make_array_rule(3));
  schema.check_path(spec_gloss + "glossinessFactor", schema.number);

  const std::string lightmap = material + "extensions/MOZ_lightmap/";
  schema.check_path(lightmap + "intensity", schema.number);
  for (const std::string& slot :
       {material + "*Texture/", pbr + "*Texture/", material + "extensions/KHR_materials_*/*Texture/", lightmap,
        format_text("{}extensions/{}/*Texture/", material, kLightingExtension)}) {
    const std::string transform = slot + "extensions/KHR_texture_transform/";
    schema.check_path(slot + "index!", schema.make_index_rule("textures"));
    schema.check_path(slot + "texCoord", schema.integer);
    schema.check_path(transform + "texCoord", schema.integer);
    schema.check_path(transform + "rotation", schema.number);
    for (const char* key : {"offset", "scale"}) schema.check_path(transform + key, make_array_rule(2));
  }
}

void check_textures(SchemaValidator& schema) {
  schema.check_path("textures/#/sampler", schema.make_index_rule("samplers"));
  for (const char* path : {"textures/#/source", "textures/#/extensions/*/source"})
    schema.check_path(path, schema.make_index_rule("images"));
  schema.check_path("images/#/uri", schema.string);
  schema.check_path("images/#/bufferView", schema.make_index_rule("bufferViews"));
  schema.check_path("samplers/#/magFilter", make_enum_rule({9728, 9729}));
  schema.check_path("samplers/#/minFilter", make_enum_rule({9728, 9729, 9984, 9985, 9986, 9987}));
  for (const char* path : {"samplers/#/wrapS", "samplers/#/wrapT"})
    schema.check_path(path, make_enum_rule({10497, 33071, 33648}));
}

}  // namespace

void check_schema(Json& root) {
  check_nesting(root, 1);
  if (!root.is_object()) throw_malformed("the JSON is not an object");
  SchemaValidator schema(root);
  schema.check_path("asset!/version!", {"\"2.0\" or another version 2", [](Json& value) {
                                          return value.is_string() && value.get<std::string>().starts_with("2.");
                                        }});
  schema.check_path("extensionsRequired/#", schema.string);
  for (const auto check_section : {check_buffers, check_accessors, check_meshes, check_nodes, check_lights,
                                   check_baked_lighting, check_materials, check_textures}) {
    check_section(schema);
  }
}

}  // namespace texkiln::gltf
