#include "jit/jit_function.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm/Config/llvm-config.h>

#include <stdexcept>
#include <string_view>

#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

void* find_symbol(void* library, const char* name) {
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) {
    throw MachineError("shaders need LLVM {}, which cannot be loaded: {}. Install it, or use --backend gl.",
                       LLVM_VERSION_MAJOR, dlerror());
  }
  return symbol;
}

#define TEXKILN_QUOTED(name) #name
#define TEXKILN_NAME_OF(macro) TEXKILN_QUOTED(macro)

void* load_llvm() {
  void* const library = dlopen(TEXKILN_LLVM_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  for (const char* name : {TEXKILN_NAME_OF(LLVM_NATIVE_TARGETINFO), TEXKILN_NAME_OF(LLVM_NATIVE_TARGET),
                           TEXKILN_NAME_OF(LLVM_NATIVE_TARGETMC), TEXKILN_NAME_OF(LLVM_NATIVE_ASMPRINTER)}) {
    reinterpret_cast<void (*)()>(find_symbol(library, name))();
  }
  return library;
}

void* find_llvm_symbol(const char* name) {
  static void* const library = load_llvm();
  return find_symbol(library, name);
}

/// A function of LLVM's C interface, with the type that its header declares.
#define TEXKILN_LLVM(name) reinterpret_cast<decltype(&LLVM##name)>(find_llvm_symbol("LLVM" #name))

void check_llvm_error(LLVMErrorRef error) {
  if (error == nullptr) return;
  const std::unique_ptr<char, void (*)(char*)> text(TEXKILN_LLVM(GetErrorMessage)(error),
                                                    TEXKILN_LLVM(DisposeErrorMessage));
  throw MachineError("LLVM could not compile the shader: {}", text.get());
}

/// The instruction set depends only on `simd`, not on the host CPU model.
const char* get_target_cpu([[maybe_unused]] Simd simd) {
#ifdef __x86_64__
  if (simd == Simd::kAvx512) return "x86-64-v4";
  if (simd == Simd::kAvx2) return "x86-64-v3";
  return simd == Simd::kSse4 ? "x86-64-v2" : "x86-64";
#else
  return "generic";
#endif
}

LLVMOrcLLJITRef make_jit(Simd simd) {
  LLVMTargetRef target = TEXKILN_LLVM(GetFirstTarget)();
  char* message = nullptr;
  TEXKILN_LLVM(GetTargetFromTriple)(LLVM_HOST_TRIPLE, &target, &message);
  LLVMTargetMachineRef machine =
      TEXKILN_LLVM(CreateTargetMachine)(target, LLVM_HOST_TRIPLE, get_target_cpu(simd), "", LLVMCodeGenLevelLess,
                                        LLVMRelocDefault, LLVMCodeModelJITDefault);
  LLVMOrcLLJITBuilderRef builder = TEXKILN_LLVM(OrcCreateLLJITBuilder)();
  TEXKILN_LLVM(OrcLLJITBuilderSetJITTargetMachineBuilder)
  (builder, TEXKILN_LLVM(OrcJITTargetMachineBuilderCreateFromTargetMachine)(machine));
  LLVMOrcLLJITRef jit = nullptr;
  check_llvm_error(TEXKILN_LLVM(OrcCreateLLJIT)(&jit, builder));
  return jit;
}

/// The symbols that JIT code may call. Rounding is exact in every libm, and is called only where the CPU lacks it.
int is_symbol_allowed(void* /*context*/, LLVMOrcSymbolStringPoolEntryRef symbol) {
  const std::string_view name = TEXKILN_LLVM(OrcSymbolStringPoolEntryStr)(symbol);
  return name == "memset" || name == "floorf" || name == "nearbyintf" || name == "nearbyint" ? 1 : 0;
}

LLVMOrcThreadSafeModuleRef parse_module(const std::string& text) {
  LLVMContextRef context = TEXKILN_LLVM(ContextCreate)();
  const std::unique_ptr<LLVMOrcOpaqueThreadSafeContext, void (*)(LLVMOrcThreadSafeContextRef)> context_owner(
      TEXKILN_LLVM(OrcCreateNewThreadSafeContextFromLLVMContext)(context), TEXKILN_LLVM(OrcDisposeThreadSafeContext));
  const std::unique_ptr<LLVMOpaqueMemoryBuffer, void (*)(LLVMMemoryBufferRef)> buffer(
      TEXKILN_LLVM(CreateMemoryBufferWithMemoryRange)(text.c_str(), text.size(), "shader", 1),
      TEXKILN_LLVM(DisposeMemoryBuffer));
  LLVMModuleRef module = nullptr;
  char* message = nullptr;
  if (TEXKILN_LLVM(ParseIRInContext2)(context, buffer.get(), &module, &message) != 0) {
    throw std::logic_error(message);
  }
  return TEXKILN_LLVM(OrcCreateNewThreadSafeModule)(module, context_owner.get());
}

}  // namespace

void preload_llvm() try { find_llvm_symbol("LLVMContextCreate"); } catch (const MachineError&) {
  return;  // --backend gl works without it.
}

// The program has had constant folding, CSE and dead code elimination, so LLVM's optimizer would only add time.
JitFunction::JitFunction(const std::string& llvm_ir, const char* function_name, Simd simd) {
  LLVMOrcLLJITRef jit = make_jit(simd);
  jit_.reset(jit,
             [](LLVMOrcLLJITRef instance) { TEXKILN_LLVM(ConsumeError)(TEXKILN_LLVM(OrcDisposeLLJIT)(instance)); });
  LLVMOrcJITDylibRef library = TEXKILN_LLVM(OrcLLJITGetMainJITDylib)(jit);
  LLVMOrcDefinitionGeneratorRef host = nullptr;
  check_llvm_error(
      TEXKILN_LLVM(OrcCreateDynamicLibrarySearchGeneratorForProcess)(&host, 0, is_symbol_allowed, nullptr));
  TEXKILN_LLVM(OrcJITDylibAddGenerator)(library, host);
  check_llvm_error(TEXKILN_LLVM(OrcLLJITAddLLVMIRModule)(jit, library, parse_module(llvm_ir)));
  check_llvm_error(TEXKILN_LLVM(OrcLLJITLookup)(jit, &address_, function_name));
}

}  // namespace texkiln::glsl
