#pragma once

#include "texkiln/view_settings.h"

namespace texkiln {

/// Returns the scene's warnings, and those about `frame`, which `view` was drawn into.
std::vector<std::string> collect_warnings(const OpenView& view, const View& frame);

}  // namespace texkiln
