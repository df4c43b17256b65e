#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "ir/analysis.h"
#include "texkiln/shader.h"

namespace texkiln::glsl {

/// For each sampler: its texture's width, height, level count, and depth or layer count.
inline constexpr std::uint32_t kSizeWordCount = 4;

/// The target-independent result of compiling a shader.
struct Translation {
  std::string name;
  std::vector<std::string> opengl_units;
  ShaderInterface interface;
  Program program;
  Analysis analysis;
  std::vector<std::uint32_t> words;  // The data that Op::kLoadWord reads, with the uniforms at their defaults.
  std::uint32_t first_size_word = 0;

  /// Returns the shader with random rounding errors and one more output, the chaos signature. It has no analysis yet.
  std::function<std::unique_ptr<Translation>()> translate_perturbed;
  /// Set in such a translation: the index of the seed. The preceding words are as in the original.
  std::optional<std::uint32_t> seed_word;
};

struct TranslationOptions {
  ShaderStage stage = ShaderStage::kFragment;
  bool has_vector_shadow_functions = false;  // See CompiledGlsl.
};

/// Translates valid SPIR-V to IR. Throws InputError for unsupported features.
std::unique_ptr<Translation> translate_spirv(std::vector<std::uint32_t> spirv, const std::string& name,
                                             TranslationOptions options);

}  // namespace texkiln::glsl
