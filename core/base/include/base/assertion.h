// Assertions are switched at run time, so that tests check the same binary that ships.
#pragma once

#include <source_location>

namespace texkiln {

/// True if the environment variable TEXKILN_ASSERTIONS is set, as it is for every test.
bool are_assertions_enabled();

/// Throws std::logic_error.
[[noreturn]] void fail_assertion(const char* condition,
                                 std::source_location location = std::source_location::current());

}  // namespace texkiln

/// Checks an invariant of our own code; invalid input gets an InputError instead. Keep it out of per-texel loops.
#define TEXKILN_ASSERT(condition)                                                \
  (!::texkiln::are_assertions_enabled() || static_cast<bool>(condition) ? void() \
                                                                        : ::texkiln::fail_assertion(#condition))
