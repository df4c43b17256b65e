#include "base/assertion.h"

#include <cstdlib>
#include <stdexcept>

#include "base/text.h"

namespace texkiln {

bool are_assertions_enabled() {
  static const bool is_enabled = std::getenv("TEXKILN_ASSERTIONS") != nullptr;
  return is_enabled;
}

void fail_assertion(const char* condition, std::source_location location) {
  throw std::logic_error(format_text("{}:{}: assertion failed: {}", location.file_name(), location.line(), condition));
}

}  // namespace texkiln
