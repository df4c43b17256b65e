#pragma once

#include <cstddef>
#include <cstdint>

namespace texkiln::glsl {

/// For a shader and all its includes.
inline constexpr std::size_t kMaxSourceBytes = std::size_t{4} << 20;
inline constexpr std::size_t kMaxIncludeDepth = 32;
/// See PreprocessorBudget.
inline constexpr std::int64_t kMaxPreprocessorSteps = 6'000'000;
/// In one expression.
inline constexpr int kMaxOperators = 2000;

/// Scalars in one variable, and in all simultaneously live variables.
inline constexpr std::uint32_t kMaxVariableScalars = 1U << 14;
inline constexpr std::uint32_t kMaxScalars = 1U << 17;

/// For nested branches, loops and calls, and for nested types.
inline constexpr int kMaxNestingDepth = 256;

/// After inlining: scalars processed during translation, IR instructions, and live operations.
inline constexpr std::int64_t kMaxTranslationSteps = 200'000'000;
inline constexpr std::size_t kMaxInstructions = 2'000'000;
inline constexpr int kMaxOperations = 100'000;

/// Summed over all loops, for one block of lanes.
inline constexpr int kMaxLoopIterations = 1 << 22;

}  // namespace texkiln::glsl
