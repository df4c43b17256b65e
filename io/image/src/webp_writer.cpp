#include "webp_writer.h"

#include <webp/encode.h>

#include <memory>
#include <new>

#include "texkiln/error.h"

namespace texkiln {

std::string encode_webp(const Image& image) {
  WebPConfig config;
  WebPPicture picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0)
    throw MachineError("libwebp has another ABI version than texkiln was built with.");
  config.lossless = 1;
  config.exact = 1;
  picture.use_argb = 1;
  picture.width = image.width();
  picture.height = image.height();
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> picture_owner(&picture, WebPPictureFree);
  if (WebPPictureAlloc(&picture) == 0) throw std::bad_alloc();
  const int channel_count = image.format().stored_channels();
  for (int y = 0; y < image.height(); ++y) {
    std::uint32_t* const argb = picture.argb + std::ptrdiff_t{y} * picture.argb_stride;
    const auto* texel = image.row<std::uint8_t>(y);
    for (int x = 0; x < image.width(); ++x, texel += channel_count) {
      argb[x] = channel_count == 1 ? 0xFF000000 | texel[0] * 0x10101U
                                   : std::uint32_t{texel[3]} << 24 | texel[0] << 16 | texel[1] << 8 | texel[2];
    }
  }
  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> writer_owner(&writer,
                                                                                         WebPMemoryWriterClear);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  if (WebPEncode(&config, &picture) == 0)
    throw MachineError("cannot encode a .webp file: libwebp reports error {}.", static_cast<int>(picture.error_code));
  return {reinterpret_cast<const char*>(writer.mem), writer.size};
}

}  // namespace texkiln
