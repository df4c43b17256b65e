// Pure SPIR-V instructions, on flattened operands. Each function returns nullopt for an instruction it does not handle.
#pragma once

#include <optional>
#include <spirv/unified1/spirv.hpp>

#include "ir/program.h"

namespace texkiln::glsl {

/// `result` is a zero value of the result type. `rows` is the row count of the first operand.
std::optional<Values> translate_core_operation(spv::Op opcode, const std::vector<Values>& operands,
                                               const Values& result, std::size_t rows);

/// For the GLSL.std.450 instruction set. Modf and Frexp return both results, as their Struct forms do.
std::optional<Values> translate_std_450_function(std::uint32_t function, const std::vector<Values>& operands);

}  // namespace texkiln::glsl
