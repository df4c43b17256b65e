#pragma once

#include "texkiln/probe_files.h"

namespace texkiln {

/// `cube_files` has the mip levels of each of the last probes that have a cube map.
std::string probes_to_json(const ProbeSet& set, std::span<const std::vector<std::filesystem::path>> cube_files);

}  // namespace texkiln
