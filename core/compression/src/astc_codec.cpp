#include "astc_codec.h"

#include "texkiln/compute.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr astcenc_swizzle kIdentitySwizzle = {ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};

void check_status(astcenc_error status) {
  if (status != ASTCENC_SUCCESS) throw MachineError("astcenc failed with {}.", astcenc_get_error_string(status));
}

astcenc_image describe_image(void** slice, Size size) {
  return {static_cast<unsigned>(size.width), static_cast<unsigned>(size.height), 1, ASTCENC_TYPE_U8, slice};
}

}  // namespace

AstcCodec::AstcCodec(BlockFormat format, bool is_srgb) : thread_count_(get_thread_count()) {
  const Size block_size = get_block_layout(format).size;
  astcenc_config config;
  check_status(astcenc_config_init(is_srgb ? ASTCENC_PRF_LDR_SRGB : ASTCENC_PRF_LDR, block_size.width,
                                   block_size.height, 1, ASTCENC_PRE_MEDIUM, 0, &config));
  check_status(astcenc_context_alloc(&config, thread_count_, std::out_ptr(context_)));
}

void AstcCodec::compress_texels(std::span<Texel8> texels, Size size, std::span<char> blocks) {
  void* slice = texels.data();
  astcenc_image image = describe_image(&slice, size);
  // The calls share a queue of blocks, so they need not run concurrently.
  parallel_for_each(thread_count_, [&](std::size_t thread) {
    check_status(astcenc_compress_image(context_.get(), &image, &kIdentitySwizzle,
                                        reinterpret_cast<std::uint8_t*>(blocks.data()), blocks.size(), thread));
  });
  check_status(astcenc_compress_reset(context_.get()));
}

void AstcCodec::decompress_blocks(std::string_view blocks, Size size, std::span<Texel8> texels) {
  void* slice = texels.data();
  astcenc_image image = describe_image(&slice, size);
  check_status(astcenc_decompress_image(context_.get(), reinterpret_cast<const std::uint8_t*>(blocks.data()),
                                        blocks.size(), &image, &kIdentitySwizzle, 0));
  check_status(astcenc_decompress_reset(context_.get()));
}

}  // namespace texkiln
