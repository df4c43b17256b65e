#include "gltf_asset.h"

#include <algorithm>

#include "base/text.h"
#include "gltf/format_errors.h"

namespace texkiln::exporter {
namespace {

struct AnimatedProperty {
  Json* channels;  // The channel array of the containing animation.
  Json channel;
  std::string path;  // Relative to the mesh or material.
};

/// Returns the KHR_animation_pointer targets, keyed by the JSON pointer of their mesh or material.
std::multimap<std::string, AnimatedProperty> find_animated_properties(Json& root) {
  std::multimap<std::string, AnimatedProperty> properties;
  for_each_json_match(root, "animations/*/channels", [&](Json& channels) {
    for (const Json& channel : channels) {
      if (!has_json_path(channel, kAnimationPointerPath)) continue;
      const std::string pointer = channel.at(Json::json_pointer(kAnimationPointerPath));
      const std::size_t separator = pointer.find('/', pointer.find('/', 1) + 1);
      if (separator == std::string::npos) continue;
      properties.emplace(pointer.substr(0, separator), AnimatedProperty{&channels, channel, pointer.substr(separator)});
    }
  });
  return properties;
}

/// A property with its default value may be absent, but its parent object must exist.
bool is_unchanged(const Json& original, const Json& copy, const std::string& path) {
  const Json::json_pointer pointer(path);
  return copy.contains(pointer.parent_pointer()) && copy.value(pointer, Json()) == original.value(pointer, Json());
}

}  // namespace

void for_each_json_match(Json& value, std::string_view path, const std::function<void(Json&)>& visit) {
  if (path.empty()) return visit(value);
  if (!value.is_structured()) return;
  const std::string_view segment = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(segment.size() + 1, path.size()));
  for (auto child = value.begin(); child != value.end(); ++child) {
    const std::string_view key = value.is_object() ? std::string_view(child.key()) : "";
    if (segment.starts_with('*') ? key.ends_with(segment.substr(1)) : key == segment)
      for_each_json_match(*child, path, visit);
  }
}

bool has_json_path(const Json& value, const std::string& path) { return value.contains(Json::json_pointer(path)); }

int GltfAsset::parse_index(const std::string& array, const Json& value) const {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number >= static_cast<double>(get_count(array))) {
    gltf::throw_malformed("{:.60} is not an index into \"{}\"", value.dump(-1, ' ', /*ensure_ascii=*/true), array);
  }
  return static_cast<int>(number);
}

int GltfAsset::add_element(const std::string& array, Json value) {
  root[array].push_back(std::move(value));
  return static_cast<int>(get_count(array)) - 1;
}

int GltfAsset::add_unique_element(const std::string& array, const Json& value) {
  const auto [entry, is_new] = indices_by_json_.try_emplace({array, value.dump()});
  if (is_new) entry->second = add_element(array, value);
  return entry->second;
}

int GltfAsset::add_view(std::string bytes, const Json& view) {
  gltf::SharedBytes buffer(std::move(bytes));
  std::vector<int>& candidates = views_by_bytes_[buffer.get_view()];
  for (const int index : candidates) {
    if (root["bufferViews"][index] == view) return index;
  }
  views.emplace_back([buffer] { return buffer; });
  return candidates.emplace_back(add_element("bufferViews", view));
}

int GltfAsset::add_accessor(Json accessor, std::string bytes, const Json& view) {
  accessor["bufferView"] = add_view(std::move(bytes), view);
  return add_unique_element("accessors", accessor);
}

int GltfAsset::add_image(ImageSource source, const std::string& name) {
  images.push_back(std::move(source));
  return add_element("images", {{"name", name}});
}

int GltfAsset::add_texture(int image, const Json& sampler) {
  return add_unique_element("textures", {{"source", image}, {"sampler", add_unique_element("samplers", sampler)}});
}

void GltfAsset::add_warning(const std::string& text) {
  constexpr std::size_t kMaxWarnings = 100;
  if (warnings.size() < kMaxWarnings && std::ranges::find(warnings, text) == warnings.end()) warnings.push_back(text);
}

std::vector<int> GltfAsset::insert_copies(const std::string& array, std::vector<ModifiedCopy> copies,
                                          std::vector<bool> in_use) {
  std::vector<int> indices(copies.size(), -1);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const int original = copies[i].original;
    if (original >= 0 && root[array][original] == copies[i].value) in_use[indices[i] = original] = true;
  }
  const std::multimap<std::string, AnimatedProperty> animated = find_animated_properties(root);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (indices[i] >= 0) continue;
    ModifiedCopy& copy = copies[i];
    const std::string pointer = format_text("/{}/{}", array, copy.original);
    if (copy.original >= 0 && !in_use[copy.original] && !animated.contains(pointer)) {
      in_use[indices[i] = copy.original] = true;
      root[array][copy.original] = std::move(copy.value);
      continue;
    }
    // Some engines merge objects that have the same name.
    if (copy.value.contains("name") && copy.value["name"].is_string()) {
      copy.value["name"] = format_text("{}.{}", copy.value["name"].get<std::string>(), get_count(array));
    }
    indices[i] = add_element(array, std::move(copy.value));
    for (auto [entry, end] = animated.equal_range(pointer); entry != end; ++entry) {
      AnimatedProperty property = entry->second;
      if (copy.original < 0 || !is_unchanged(root[array][copy.original], root[array][indices[i]], property.path)) {
        add_warning(format_text("{}{} is baked, so its animation has no effect", pointer, property.path));
        continue;
      }
      property.channel[Json::json_pointer(kAnimationPointerPath)] =
          format_text("/{}/{}{}", array, indices[i], property.path);
      property.channels->push_back(std::move(property.channel));
    }
  }
  return indices;
}

}  // namespace texkiln::exporter
