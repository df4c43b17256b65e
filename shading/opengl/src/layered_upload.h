#pragma once

#include "egl/objects.h"
#include "texkiln/layered_texture.h"

namespace texkiln::gl {

GLenum get_texture_target(TextureTarget target);
GLenum get_compare_function(CompareOp op);
/// Returns the format of 32-bit integers of `channel_count` channels, 1 or 4.
TextureFormat get_integer_format(ShaderType::Scalar scalar, int channel_count);

/// Uploads all levels to a new texture, which it leaves bound. Throws InputError for a format that OpenGL lacks.
Handle upload_layered_texture(const LayeredTexture& texture);

/// Sets the state of the texture that is bound to `texture.target`.
void set_sampler_state(const LayeredTexture& texture, const SamplerState& state, bool is_shadow);

}  // namespace texkiln::gl
