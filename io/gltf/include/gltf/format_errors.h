#pragma once

#include <string_view>
#include <utility>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln::gltf {

/// Throws InputError for a glTF violation. The message should start with the location, as a JSON pointer if possible.
template <typename... Args>
[[noreturn]] void throw_malformed(std::format_string<Args...> cause, Args&&... args) {
  throw InputError(format_text(cause, std::forward<Args>(args)...) + ". Export the model again as glTF 2.0.");
}

/// Calls `body`, and prepends `location` to the message of any InputError that it throws.
template <typename Body>
auto prefix_errors(std::string_view location, const Body& body) {
  try {
    return body();
  } catch (const InputError& error) {
    throw InputError("{}: {}", location, error.what());
  }
}

}  // namespace texkiln::gltf
