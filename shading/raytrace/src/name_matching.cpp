#include "raytrace/name_matching.h"
#include <map>

namespace texkiln::rays {
namespace {

struct SplitName {
  std::string stem;
  std::string_view suffix;
};

SplitName split_name(std::string_view name) {
  std::string text(name);
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  for (std::size_t offset = text.size(); offset-- > 0;) {
    for (const std::string_view suffix : {"_low", "_high"}) {
      if (text.compare(offset, suffix.size(), suffix) != 0) continue;
      const char next = text[offset + suffix.size()];
      if (next < 'a' || next > 'z') return {text.substr(0, offset), suffix};  // Rejects "_lower".
    }
  }
  return {text};
}

}  // namespace

bool has_low_suffix(std::string_view name) { return split_name(name).suffix == "_low"; }

std::string get_match_key(std::string_view name) { return split_name(name).stem; }

std::vector<std::uint32_t> group_objects_by_name(const Scene& scene) {
  std::map<std::string, std::uint32_t> first_objects;
  std::vector<std::uint32_t> groups(scene.objects.size());
  for (std::uint32_t object = 0; object < groups.size(); ++object)
    groups[object] = first_objects.try_emplace(get_match_key(get_object_name(scene, object)), object).first->second;
  return groups;
}

}  // namespace texkiln::rays
