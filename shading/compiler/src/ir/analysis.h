// Liveness and uniformity analysis: which instructions are live, at which evaluation points, and whether they vary by
// lane.
#pragma once

#include "ir/program.h"

namespace texkiln::glsl {

enum class Uniformity : std::uint8_t {
  kInvariant,  // Constant throughout a kernel invocation.
  kUniform,    // Equal in all lanes, such as a loop counter.
  kVarying,
};

/// Bit k selects EvaluationPoint k.
using PointMask = std::uint8_t;

struct Analysis {
  struct RegionInfo {
    /// The points at which its condition is evaluated. At other points it follows the centre. 0 if the region is dead.
    PointMask live_points = 0;
    /// If so, the neighbour points also execute wherever the centre does.
    bool has_derivative = false;
    /// It contains a loop, a store or a texture read, which require the active lane mask.
    bool needs_mask = false;
    int operation_count = 0;
    std::vector<std::uint32_t> phis, outs;  // Only the live ones.
  };

  // Indexed by instruction.
  std::vector<Uniformity> uniformity;
  std::vector<PointMask> live_points;       // 0 if the instruction is dead.
  std::vector<std::uint8_t> live_channels;  // For a texture read, one bit per channel.

  std::vector<RegionInfo> regions;
  std::vector<PointMask> array_points;
  std::vector<bool> live_streams;  // Whether each is read.

  Uniformity get_uniformity(const Value& value) const {
    return value.is_constant() ? Uniformity::kInvariant : uniformity[value.bits];
  }
};

/// `input_count` includes the built-in inputs.
Analysis analyze_program(const Program& program, std::size_t input_count);

}  // namespace texkiln::glsl
