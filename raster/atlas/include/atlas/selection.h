#pragma once

#include <cstdint>
#include <vector>

#include "atlas/select_submeshes.h"

namespace texkiln {

enum class EntityKind : std::uint8_t { kObject, kMaterial };

/// Returns whether `name` matches the glob `pattern`, or equals it, as "leg[2]" does.
bool matches_name(const std::string& name, const std::string& pattern);

/// Returns the indices of the objects or materials matching the glob `pattern`. If none, throws InputError for
/// `option`.
std::vector<std::uint32_t> find_matching_names(const Scene& scene, EntityKind kind, const std::string& pattern,
                                               const char* option);

/// Returns the triangles with a non-finite position or normal, in ascending order.
std::vector<std::uint32_t> find_non_finite_triangles(const Mesh& mesh);

}  // namespace texkiln
