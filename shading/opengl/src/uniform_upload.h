#pragma once

#include <map>
#include <span>
#include <vector>

#include "egl/program.h"
#include "texkiln/shader.h"

namespace texkiln::gl {

/// Sets a uniform outside blocks in the current program. See ShaderValues::get_uniform_words().
void set_uniform_words(GLint location, const ShaderInterface::Uniform& uniform, std::span<const std::uint32_t> words);

/// The bytes of each uniform block, by block index.
using BlockContents = std::map<GLuint, std::vector<std::uint32_t>>;

/// Writes a member of a block at the offsets that the driver chose. Does nothing if the member is inactive.
void write_block_member(const Program& program, const ShaderInterface::Uniform& uniform,
                        std::span<const std::uint32_t> words, BlockContents& blocks);

}  // namespace texkiln::gl
