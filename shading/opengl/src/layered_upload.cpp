#include "layered_upload.h"

#include "texkiln/error.h"

namespace texkiln::gl {
namespace {

TextureFormat choose_format(const LayeredTexture& texture) {
  const Depth depth = texture.levels[0][0].format().depth;
  if (texture.is_depth && depth == Depth::kUint16)
    return {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, 2};
  if (texture.is_depth) return {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, 4};
  if (texture.scalar != ShaderType::Scalar::kFloat) return get_integer_format(texture.scalar, 4);
  if (!texture.srgb || !is_integer(depth)) return get_float_format({4, depth});
  if (depth != Depth::kUint8) throw InputError("a 16-bit sRGB texture is not supported by OpenGL. Use --backend cpu.");
  return {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, 4};
}

void upload_level(TextureTarget kind, int level, const std::vector<Image>& layers, TextureFormat format) {
  const auto [width, height] = layers[0].size();
  std::vector<std::byte> texels;
  for (const Image& layer : layers) {
    for (int y = 0; y < height; ++y) texels.append_range(std::span(layer.row(y), width * format.texel_bytes));
  }
  const GLenum target = get_texture_target(kind);
  const auto internal_format = static_cast<GLint>(format.internal_format);
  const auto layer_count = static_cast<int>(layers.size());
  const auto upload_2d = [&](GLenum image_target, int row_count, std::size_t offset) {
    glTexImage2D(image_target, level, internal_format, width, row_count, 0, format.pixel_format, format.type,
                 &texels[offset]);
  };
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
  if (kind == TextureTarget::k1d) {
    glTexImage1D(target, level, internal_format, width, 0, format.pixel_format, format.type, texels.data());
  } else if (kind == TextureTarget::kCube) {
    for (int face = 0; face < 6; ++face)
      upload_2d(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, height, face * texels.size() / 6);
  } else if (get_coordinate_count(kind) + (is_array(kind) ? 1 : 0) == 2) {
    upload_2d(target, height * layer_count, 0);
  } else {
    glTexImage3D(target, level, internal_format, width, height, layer_count, 0, format.pixel_format, format.type,
                 texels.data());
  }
}

}  // namespace

GLenum get_texture_target(TextureTarget target) {
  constexpr std::array<GLenum, 8> kTargets = {
      GL_TEXTURE_1D,        GL_TEXTURE_2D,       GL_TEXTURE_3D,       GL_TEXTURE_CUBE_MAP,
      GL_TEXTURE_RECTANGLE, GL_TEXTURE_1D_ARRAY, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_CUBE_MAP_ARRAY};
  return kTargets.at(static_cast<std::size_t>(target));
}

GLenum get_compare_function(CompareOp op) { return GL_NEVER + static_cast<GLenum>(op); }

TextureFormat get_integer_format(ShaderType::Scalar scalar, int channel_count) {
  if (scalar == ShaderType::Scalar::kUint) return get_uint_format({channel_count, Depth::kFloat});
  return channel_count == 1 ? TextureFormat{GL_R32I, GL_RED_INTEGER, GL_INT, 4}
                            : TextureFormat{GL_RGBA32I, GL_RGBA_INTEGER, GL_INT, 16};
}

Handle upload_layered_texture(const LayeredTexture& texture) {
  Handle handle(Handle::kTexture);
  const GLenum target = get_texture_target(texture.target);
  glBindTexture(target, handle);
  for (int level = 0; level < std::ssize(texture.levels); ++level)
    upload_level(texture.target, level, texture.levels[level], choose_format(texture));
  if (texture.levels.size() > 1 || texture.target != TextureTarget::kRectangle)
    glTexParameteri(target, GL_TEXTURE_MAX_LEVEL, static_cast<int>(texture.levels.size()) - 1);
  glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
  check_errors("uploading a texture");
  return handle;
}

void set_sampler_state(const LayeredTexture& texture, const SamplerState& state, bool is_shadow) {
  constexpr std::array<GLenum, 3> kAxes = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R};
  constexpr std::array kAddressModes = {GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT, GL_CLAMP_TO_BORDER};
  constexpr std::array kFilters = {GL_NEAREST,
                                   GL_LINEAR,
                                   GL_NEAREST_MIPMAP_NEAREST,
                                   GL_LINEAR_MIPMAP_NEAREST,
                                   GL_NEAREST_MIPMAP_LINEAR,
                                   GL_LINEAR_MIPMAP_LINEAR};
  constexpr std::array kSwizzles = {GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA, GL_ZERO, GL_ONE};
  const GLenum target = get_texture_target(texture.target);
  for (int k = 0; k < 3; ++k) glTexParameteri(target, kAxes[k], kAddressModes.at(static_cast<int>(state.address[k])));
  for (int k = 0; k < 4; ++k)
    glTexParameteri(target, GL_TEXTURE_SWIZZLE_R + k, kSwizzles.at(static_cast<int>(state.swizzle[k])));
  glTexParameteri(target, GL_TEXTURE_MAG_FILTER, kFilters.at(static_cast<int>(state.magnify)));
  glTexParameteri(target, GL_TEXTURE_MIN_FILTER,
                  kFilters.at(2 * static_cast<int>(state.mip) + static_cast<int>(state.minify)));
  glTexParameterf(target, GL_TEXTURE_LOD_BIAS, state.lod_bias);
  glTexParameterf(target, GL_TEXTURE_MIN_LOD, state.min_lod);
  glTexParameterf(target, GL_TEXTURE_MAX_LOD, state.max_lod);
  glTexParameteri(target, GL_TEXTURE_COMPARE_MODE, is_shadow ? GL_COMPARE_REF_TO_TEXTURE : GL_NONE);
  glTexParameteri(target, GL_TEXTURE_COMPARE_FUNC, static_cast<GLint>(get_compare_function(state.compare)));
  if (texture.scalar == ShaderType::Scalar::kFloat) {
    glTexParameterfv(target, GL_TEXTURE_BORDER_COLOR, &state.border.x);
  } else {
    glTexParameterIiv(target, GL_TEXTURE_BORDER_COLOR, reinterpret_cast<const GLint*>(&state.border));
  }
  if (epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic")) {
    glTexParameteri(target, GL_TEXTURE_MAX_ANISOTROPY_EXT, state.max_anisotropy);
  } else if (state.max_anisotropy > 1) {
    throw InputError("anisotropic filtering is not supported by this driver. Use --backend cpu.");
  }
}

}  // namespace texkiln::gl
