// Monte Carlo arithmetic: gives each float operation a random error, of at least the size that a driver may make.
#pragma once

#include <spirv/unified1/spirv.hpp>

#include "spirv/region_builder.h"

namespace texkiln::glsl {

/// A core instruction, or the GLSL.std.450 `function` of an OpExtInst.
struct Operation {
  spv::Op opcode;
  std::uint32_t function = 0;
};

class RoundingPerturber {
 public:
  /// Allocates a register of `builder` for the signature. `seed` is odd, and selects the errors.
  RoundingPerturber(RegionBuilder& builder, Value seed);

  using Evaluate = std::function<std::optional<Values>(const std::vector<Values>& operands)>;
  /// Returns the result of `evaluate`, with errors. Equal operands get equal errors, as they do on a driver.
  std::optional<Values> evaluate_operation(Operation operation, std::vector<Values> operands, const Evaluate& evaluate);

  /// Holds ShaderLanes::chaos_signatures. Every loop carries it.
  const std::uint32_t signature_register;

 private:
  /// Returns a pseudorandom function of `x`, from -`amplitude` to `amplitude`.
  Value emit_noise(Value x, float amplitude) const;
  Value perturb_value(Value x, float relative_error, Value is_exact) const;
  Value flush_denormal(Value x) const;
  Value emit_modulo(Value x, Value y);
  void add_to_signature(Value x);

  RegionBuilder& builder_;
  Value seed_;
};

}  // namespace texkiln::glsl
