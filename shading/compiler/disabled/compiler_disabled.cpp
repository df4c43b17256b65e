// Stubs that replace the front end, the SPIR-V translator and the JIT under TEXKILN_LLVM=OFF.
#include "compiler/frontend/front_end.h"
#include "jit/jit_function.h"
#include "texkiln/error.h"
#include "translation.h"

namespace texkiln::glsl {
namespace {

[[noreturn]] void throw_llvm_disabled() {
  throw MachineError(
      "shaders are not available: this texkiln was built without LLVM. Build it with -DTEXKILN_LLVM=ON.");
}

}  // namespace

bool is_compiler_enabled() { return false; }
CompiledGlsl compile_glsl(const ShaderSource& /*source*/, std::string_view /*bytes*/) { throw_llvm_disabled(); }
bool is_spirv(std::string_view /*bytes*/) { throw_llvm_disabled(); }
Spirv read_spirv(std::string_view /*bytes*/, const std::string& /*name*/) { throw_llvm_disabled(); }
Spirv simplify_spirv(const Spirv& /*spirv*/, const std::string& /*name*/) { throw_llvm_disabled(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): the real function keeps it.
std::unique_ptr<Translation> translate_spirv(Spirv /*spirv*/, const std::string& /*name*/,
                                             TranslationOptions /*options*/) {
  throw_llvm_disabled();
}
void preload_llvm() {}
JitFunction::JitFunction(const std::string& /*llvm_ir*/, const char* /*function_name*/, Simd /*simd*/) {
  throw_llvm_disabled();
}

}  // namespace texkiln::glsl
