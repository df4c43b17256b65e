#include <cstring>
#include <spirv-tools/optimizer.hpp>

#include "base/text.h"
#include "compiler/frontend/front_end.h"
#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

constexpr spv_target_env kEnvironment = SPV_ENV_UNIVERSAL_1_6;
constexpr std::uint32_t kMagic = 0x07230203;

spvtools::MessageConsumer capture_first_message(std::string& message) {
  return [&message](spv_message_level_t /*level*/, const char* /*source*/, const spv_position_t& /*position*/,
                    const char* text) {
    if (message.empty()) message.assign(text, std::strcspn(text, "\n"));
    if (message.ends_with('.')) message.pop_back();
  };
}

InputError make_invalid_spirv_error(const std::string& name, std::string_view cause) {
  return InputError{format_text("{}: is not valid SPIR-V: {}. Compile it again.", name, cause)};
}

}  // namespace

bool is_compiler_enabled() { return true; }

bool is_spirv(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

Spirv read_spirv(std::string_view bytes, const std::string& name) {
  if (bytes.size() % 4 != 0) throw make_invalid_spirv_error(name, "it is truncated");
  Spirv words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != kMagic) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  std::string message;
  spvtools::SpirvTools tools(kEnvironment);
  tools.SetMessageConsumer(capture_first_message(message));
  spvtools::ValidatorOptions options;
  options.SetSkipBlockLayout(true);  // Uniforms are set by name.
  if (!tools.Validate(words.data(), words.size(), options)) throw make_invalid_spirv_error(name, message);
  return words;
}

Spirv simplify_spirv(const Spirv& spirv, const std::string& name) {
  std::string message;
  spvtools::Optimizer optimizer(kEnvironment);
  optimizer.SetMessageConsumer(capture_first_message(message));
  optimizer.RegisterPass(spvtools::CreateStripNonSemanticInfoPass())
      .RegisterPass(spvtools::CreateFlattenDecorationPass())
      .RegisterPass(spvtools::CreateFreezeSpecConstantValuePass())
      .RegisterPass(spvtools::CreateFoldSpecConstantOpAndCompositePass())
      .RegisterPass(spvtools::CreateEliminateDeadFunctionsPass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);  // It would reject the `uniform bool` that glslang emits for OpenGL.
  Spirv simplified;
  if (!optimizer.Run(spirv.data(), spirv.size(), &simplified, options)) throw make_invalid_spirv_error(name, message);
  return simplified;
}

}  // namespace texkiln::glsl
