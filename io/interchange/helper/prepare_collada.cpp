#include <algorithm>
#include <charconv>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "base/text.h"
#include "obj/tokenizer.h"
#include "prepare_input.h"

namespace texkiln::interchange {
namespace {

std::string decode_hex(std::string digits) {
  std::erase_if(digits, [](char c) { return c <= ' '; });
  std::string bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    const char* const end = digits.data() + std::min(i + 2, digits.size());
    unsigned char byte = 0;
    if (std::from_chars(&digits[i], end, byte, 16).ptr != &digits[i] + 2)
      throw InputError("corrupt: an embedded image is not hexadecimal. Export the model again.");
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

class ColladaDocument {
 public:
  ColladaDocument(pugi::xml_node root, SourceModel& model) : root_(root), model_(model) {
    pugi::xml_node library = root_.append_child("library_materials");
    pugi::xml_node material = library.append_child("material");
    material.append_attribute("id") = kDefaultId;
    material.append_attribute("name") = kDefaultMaterialName;
    material.append_child("instance_effect").append_attribute("url") = format_text("#{}", kDefaultId).c_str();
    root_.append_child("library_effects").append_child("effect").append_attribute("id") = kDefaultId;

    for (const pugi::xpath_node& match : root.select_nodes("//*[@id]")) {
      const pugi::xml_node node = match.node();
      elements_.emplace(std::pair(node.name(), format_text("#{}", node.attribute("id").value())), node);
    }
  }

  /// assimp does not check an accessor against the size of its array.
  void check_accessors() const {
    for (const pugi::xpath_node& match : root_.select_nodes("library_geometries//accessor")) {
      const pugi::xml_node accessor = match.node();
      const char* const url = accessor.attribute("source").value();
      const pugi::xml_node array = find_element("float_array", url);
      const double end = accessor.attribute("offset").as_double() +
                         (accessor.attribute("count").as_double() - 1) * accessor.attribute("stride").as_double(1) +
                         static_cast<double>(accessor.select_nodes("param").size());
      if (!array.empty() && end > array.attribute("count").as_double()) {
        throw InputError("corrupt: an accessor reads {} values of {}, which has {}. Export the model again.", end,
                         obj::quote_text(url), array.attribute("count").as_double());
      }
    }
  }

  /// assimp skips an instance whose target is missing, and gives the first material to a primitive that has none.
  void resolve_instances() {
    for (const pugi::xpath_node& match : root_.select_nodes("//node/instance_node")) find_target(match.node(), "node");
    for (const pugi::xpath_node& match : root_.select_nodes("//node/instance_geometry")) {
      const pugi::xml_node geometry = find_target(match.node(), "geometry");
      bind_materials(match.node(), geometry);
      copy_rebound_geometry(match.node(), geometry);
    }
    for (const pugi::xpath_node& match : root_.select_nodes("//node/instance_controller")) {
      pugi::xml_node skin = find_target(match.node(), "controller").child("skin");
      // assimp leaves an omitted matrix uninitialized.
      if (skin.child("bind_shape_matrix").empty())
        skin.prepend_child("bind_shape_matrix").text() = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1";
      bind_materials(match.node(), find_element("geometry", skin.attribute("source").value()));
    }
  }

  /// Objects are identified by their names, but joints must be unique.
  void assign_node_names() const {
    for (const pugi::xpath_node& match : root_.select_nodes("//node[@id and (not(@name) or @type='JOINT')]")) {
      match.node().remove_attribute("name");
      match.node().append_attribute("name") = match.node().attribute("id").value();
    }
  }

  /// Without clips, all animations play together, but assimp makes a clip of each, and so loses those of one node.
  void merge_animations() {
    const pugi::xpath_node_set targets = root_.select_nodes("library_animations//channel/@target");
    std::set<std::string_view> names;
    for (const pugi::xpath_node& match : targets) names.insert(match.attribute().value());
    // Blender writes its actions as animations of the same targets.
    if (names.empty() || names.size() < targets.size() || !root_.select_node("//animation_clip").node().empty()) return;
    const pugi::xpath_node_set animations = root_.select_nodes("library_animations/animation");
    pugi::xml_node merged = root_.child("library_animations").append_child("animation");
    merged.append_attribute("name") =
        animations.size() == 1 ? animations[0].node().attribute("name").as_string("animation") : "animation";
    for (const char* query :
         {"library_animations//source", "library_animations//sampler", "library_animations//channel"}) {
      for (const pugi::xpath_node& match : root_.select_nodes(query)) merged.append_move(match.node());
    }
    for (const pugi::xpath_node& match : animations) match.node().parent().remove_child(match.node());
  }

  /// assimp reads no embedded image, and finds a Collada 1.5 <ref> only outside <init_from>.
  void extract_images() const {
    for (const pugi::xpath_node& match : root_.select_nodes("//image")) {
      pugi::xml_node image = match.node();
      std::string name = image.select_node("init_from/ref").node().child_value();
      if (const pugi::xml_node data = image.select_node("data|init_from/hex").node(); !data.empty()) {
        name = format_text("*{}", model_.embedded_images.size());
        model_.embedded_images.push_back(decode_hex(data.child_value()));
      }
      if (name.empty()) continue;
      image.remove_children();
      image.append_child("init_from").text() = name.c_str();
      image.append_child("extra").append_child("ref").text() = name.c_str();
    }
  }

 private:
  static constexpr const char* kDefaultId = "texkiln-default-material";

  pugi::xml_node find_element(const std::string& name, const std::string& url) const {
    const auto entry = elements_.find({name, url});
    return entry == elements_.end() ? pugi::xml_node() : entry->second;
  }

  pugi::xml_node find_target(pugi::xml_node instance, const std::string& name) const {
    const char* const url = instance.attribute("url").value();
    const pugi::xml_node target = find_element(name, url);
    if (target.empty()) {
      throw InputError("the {} {} is not defined in this file. Export the model without external references.", name,
                       obj::quote_text(url));
    }
    return target;
  }

  static pugi::xml_node find_or_append_child(pugi::xml_node parent, const char* name) {
    return parent.child(name).empty() ? parent.append_child(name) : parent.child(name);
  }

  void bind_materials(pugi::xml_node instance, pugi::xml_node geometry) {
    pugi::xml_node bindings = find_or_append_child(find_or_append_child(instance, "bind_material"), "technique_common");
    for (pugi::xml_node primitive : geometry.child("mesh").children()) {
      if (primitive.attribute("count").empty()) continue;
      if (primitive.attribute("material").empty()) primitive.append_attribute("material") = kDefaultId;
      const char* const symbol = primitive.attribute("material").value();
      pugi::xml_node binding = bindings.find_child_by_attribute("instance_material", "symbol", symbol);
      if (binding.empty()) {
        binding = bindings.append_child("instance_material");
        binding.append_attribute("symbol") = symbol;
        binding.append_attribute("target") = format_text("#{}", kDefaultId).c_str();
      }
      bind_uv_sets(binding, primitive);
    }
  }

  /// assimp ignores <bind_vertex_input>, and takes the number in a texture's texcoord as the index of its UV set.
  void bind_uv_sets(pugi::xml_node binding, pugi::xml_node primitive) {
    const pugi::xml_node material = find_element("material", binding.attribute("target").value());
    const pugi::xml_node effect = find_element("effect", material.child("instance_effect").attribute("url").value());
    if (effect.empty()) {
      const std::string warning = format_text("the material {} is not defined, so its faces are white.",
                                              obj::quote_text(binding.attribute("target").value()));
      if (!std::ranges::contains(model_.warnings, warning)) model_.warnings.push_back(warning);
      binding.attribute("target") = format_text("#{}", kDefaultId).c_str();
    }
    if (!bound_effects_.insert(effect).second) return;
    const pugi::xpath_node_set inputs = primitive.select_nodes("input[@semantic='TEXCOORD']/@set");
    for (const pugi::xpath_node& match : effect.select_nodes(".//texture/@texcoord")) {
      pugi::xml_attribute semantic = match.attribute();
      const std::string_view set =
          binding.find_child_by_attribute("semantic", semantic.value()).attribute("input_set").value();
      const auto* const input =
          std::ranges::find(inputs, set, [](const pugi::xpath_node& node) { return node.attribute().value(); });
      semantic = input == inputs.end() ? 0 : input - inputs.begin();
    }
  }

  /// assimp reads the wrong vertices for an instance that shares only some of its materials with an earlier one.
  void copy_rebound_geometry(pugi::xml_node instance, pugi::xml_node geometry) {
    std::string materials;
    for (const pugi::xpath_node& match : instance.select_nodes(".//instance_material/@*"))
      materials += format_text("{} ", match.attribute().value());
    auto& urls = urls_by_materials_[geometry];
    const auto [entry, is_new] = urls.try_emplace(materials, instance.attribute("url").value());
    if (is_new && urls.size() > 1) {
      entry->second += format_text("-texkiln-copy-{}", urls.size());
      geometry.parent().append_copy(geometry).attribute("id") = entry->second.substr(1).c_str();
    }
    instance.attribute("url") = entry->second.c_str();
  }

  pugi::xml_node root_;
  SourceModel& model_;
  std::set<pugi::xml_node> bound_effects_;
  std::map<pugi::xml_node, std::map<std::string, std::string>> urls_by_materials_;
  std::map<std::pair<std::string, std::string>, pugi::xml_node> elements_;  // Keyed by element name and URL.
};

}  // namespace

void prepare_collada(std::string& bytes, SourceModel& model) {
  pugi::xml_document xml;
  // assimp rejects white space before a number, and keeps it in a file name.
  const pugi::xml_parse_result result =
      xml.load_buffer_inplace(bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!result) {
    throw InputError("truncated or corrupt: invalid XML at byte {}: {}. Export the model again.", result.offset,
                     result.description());
  }
  if (xml.child("COLLADA").empty()) throw InputError("not a Collada file: it has no COLLADA element.");
  ColladaDocument document(xml.child("COLLADA"), model);
  document.check_accessors();
  document.resolve_instances();
  document.assign_node_names();
  document.extract_images();
  document.merge_animations();
  std::ostringstream text;
  xml.save(text, "", pugi::format_raw, pugi::encoding_utf8);
  bytes = std::move(text).str();
}

}  // namespace texkiln::interchange
