#pragma once

#include <memory>
#include <string>

#include "texkiln/compute.h"

namespace texkiln::glsl {

/// One function, compiled by LLVM's ORC JIT. LLVM is loaded lazily, since loading it takes longer than a small bake.
class JitFunction {
 public:
  /// `simd` is not kAuto. Throws MachineError.
  JitFunction(const std::string& llvm_ir, const char* function_name, Simd simd);

  template <typename Function>
  Function get_pointer() const {
    return reinterpret_cast<Function>(address_);  // NOLINT(performance-no-int-to-ptr): ORC gives addresses as numbers.
  }

 private:
  std::shared_ptr<void> jit_;
  std::uint64_t address_ = 0;
};

/// Loads LLVM ahead of the first JitFunction, which reports any failure.
void preload_llvm();

}  // namespace texkiln::glsl
