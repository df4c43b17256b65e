#include "atlas/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <clocale>

#include "base/text.h"

namespace texkiln {
namespace {

bool are_all_finite(const std::vector<Vec3>& vectors) {
  std::atomic<bool> all_finite = true;
  parallel_for_ranges(vectors.size(), 1 << 15, [&](std::size_t begin, std::size_t end) {
    // An exponent of all ones carries into the sign bit.
    const auto carry = [](float value) { return (std::bit_cast<std::uint32_t>(value) & 0x7FFFFFFF) + 0x00800000; };
    const float* const values = &vectors[begin].x;
    std::uint32_t carries = 0;
    for (std::size_t k = 0; k < 3 * (end - begin); ++k) carries |= carry(values[k]);
    if (carries >> 31 != 0) all_finite = false;
  });
  return all_finite;
}

}  // namespace

// Matches in a UTF-8 locale, so that "?" is one code point regardless of the caller's locale.
bool matches_name(const std::string& name, const std::string& pattern) {
  static const locale_t utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t saved_locale = uselocale(utf8_locale);
  const bool is_match = fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  uselocale(saved_locale);
  return is_match || name == pattern;
}

std::vector<std::uint32_t> find_matching_names(const Scene& scene, EntityKind kind, const std::string& pattern,
                                               const char* option) {
  constexpr std::uint32_t kMaxListedNames = 12;
  const bool is_object = kind == EntityKind::kObject;
  const std::size_t count = is_object ? scene.objects.size() : scene.materials.size();
  std::vector<std::uint32_t> matches;
  std::string names;
  for (std::uint32_t index = 0; index < count; ++index) {
    const std::string name = is_object ? get_object_name(scene, index) : get_material_name(scene, index);
    if (matches_name(name, pattern)) matches.push_back(index);
    if (index < kMaxListedNames) names += format_text("{}\"{}\"", index == 0 ? "" : ", ", name);
  }
  if (!matches.empty()) return matches;
  if (count > kMaxListedNames) names += format_text(" and {} more", count - kMaxListedNames);
  throw InputError("{0}: {1} \"{2}\" matches no {3}. The {3}s are {4}.", scene.name, option, pattern,
                   is_object ? "object" : "material", names);
}

std::vector<std::uint32_t> select_submeshes(const Scene& scene, const AtlasOptions& options) {
  if (scene.parts.empty()) throw InputError(scene.name + ": has no triangles, so there is nothing to bake.");
  std::vector<bool> is_selected(scene.objects.size(), options.only.empty());
  const auto set_selected = [&](const std::vector<std::string>& patterns, const char* option, bool value) {
    for (const std::string& pattern : patterns) {
      for (const std::uint32_t object : find_matching_names(scene, EntityKind::kObject, pattern, option))
        is_selected[object] = value;
    }
  };
  set_selected(options.only, "--only", true);
  set_selected(options.exclude, "--exclude", false);
  std::vector<std::uint32_t> submeshes;
  for (std::uint32_t submesh = 0; submesh < scene.parts.size(); ++submesh) {
    if (is_selected[scene.parts[submesh].object]) submeshes.push_back(submesh);
  }
  if (submeshes.empty()) throw InputError(scene.name + ": --only and --exclude leave no object.");
  return submeshes;
}

std::vector<std::uint32_t> find_non_finite_triangles(const Mesh& mesh) {
  std::vector<std::uint32_t> triangles;
  if (are_all_finite(mesh.positions) && are_all_finite(mesh.normals)) return triangles;
  const auto is_non_finite = [&](std::uint32_t vertex) {
    return !is_finite(mesh.positions[vertex]) || (!mesh.normals.empty() && !is_finite(mesh.normals[vertex]));
  };
  for (std::uint32_t triangle = 0; triangle < mesh.triangles.size(); ++triangle) {
    if (std::ranges::any_of(mesh.triangles[triangle], is_non_finite)) triangles.push_back(triangle);
  }
  return triangles;
}

}  // namespace texkiln
