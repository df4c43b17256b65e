#pragma once

#include <vector>

#include "json.h"
#include "texkiln/image.h"

namespace texkiln {

/// Returns one draw file for each stage of the programmable pipeline, identical on every machine.
std::vector<Json> make_stage_cases(std::uint64_t seed, Size size);

}  // namespace texkiln
