#pragma once

#include <cstdint>
#include <string>

namespace texkiln::test {

/// Returns a shader body with nested divergent branches, loops, switches, calls and discards. It uses only integers and
/// has no undefined behaviour, so every implementation must produce the same pixels.
std::string generate_random_program(std::uint64_t seed);

}  // namespace texkiln::test
