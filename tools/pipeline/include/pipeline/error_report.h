#pragma once

#include <string>

namespace texkiln {

/// Returns the JSON report of a command that failed with `message`.
std::string format_error_json(const std::string& message);

}  // namespace texkiln
