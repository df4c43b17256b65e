#pragma once

#include <format>
#include <stdexcept>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

/// The base of the library's exceptions. Takes a message, or a std::format string and its arguments.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
  template <typename First, typename... Rest>
  Error(std::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : Error(std::make_format_args(first, rest...), format.get()) {}

 private:
  Error(std::format_args arguments, std::string_view format);
};

/// An invalid input file or option. The message gives the file, the location and a remedy.
struct InputError : Error {
  using Error::Error;
};

/// A system failure, such as a full disk or a missing driver.
struct MachineError : Error {
  using Error::Error;
};

/// The caller set Compute::cancel.
struct Cancelled : Error {
  Cancelled() : Error("interrupted") {}
};

}  // namespace TEXKILN_API texkiln
