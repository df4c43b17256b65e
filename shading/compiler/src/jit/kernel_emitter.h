// Emits a program as one LLVM IR function that shades blocks of lanes.
#pragma once

#include <string>

#include "texture/sample_block.h"
#include "translation.h"

namespace texkiln::glsl {

/// `lanes` has the active lane masks of an even number of blocks, and receives the lanes that were not discarded.
/// `scratch` is aligned to 64 bytes. Returns 0, or the region index of the loop that exceeded kMaxLoopIterations.
using KernelFunction = std::uint32_t (*)(const void* const* streams, float* const* outputs, const std::uint32_t* words,
                                         const SampledTexture* textures, SampleBlockFunction read, LaneMask* lanes,
                                         void* scratch, std::int64_t blocks);
inline constexpr const char* kKernelName = "shade";

std::string emit_kernel_ir(const Translation& translation, Simd simd, DerivativeRule derivatives);
std::size_t get_scratch_size(const Translation& translation);

}  // namespace texkiln::glsl
