// Pairs "door_low" with "door_high" and "Door_high_bolts". Letter case, and all that follows the suffix, are ignored.
#pragma once

#include <string>
#include <string_view>

#include "texkiln/scene.h"

namespace texkiln::rays {

bool has_low_suffix(std::string_view name);

/// Returns the lowercase stem before "_low" or "_high", or the whole name in lowercase if it has neither suffix.
std::string get_match_key(std::string_view name);

/// Returns, for each object, the index of the first with the same key.
std::vector<std::uint32_t> group_objects_by_name(const Scene& scene);

}  // namespace texkiln::rays
