#include <png.h>

#include <array>
#include <bit>
#include <csetjmp>
#include <new>

#include "png_file.h"

namespace texkiln {
namespace {

class PngReader {
 public:
  explicit PngReader(std::string_view bytes)
      : remaining_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, handle_error, [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  Image decode_image(const SizeCheck& check_size) {
    if (info_ == nullptr) throw std::bad_alloc();
    call_with_setjmp([&] {
      png_set_read_fn(png_, this, read_bytes);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Skip chunks that do not affect texels.
      png_read_info(png_, info_);
    });
    const Size size = {static_cast<int>(png_get_image_width(png_, info_)),
                       static_cast<int>(png_get_image_height(png_, info_))};
    check_size(size);

    const int type = png_get_color_type(png_, info_);
    const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    const int channels = has_alpha ? 4 : (type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1;
    Image image(size, {channels, png_get_bit_depth(png_, info_) == 16 ? Depth::kUint16 : Depth::kUint8});
    call_with_setjmp([&] {
      png_set_expand(png_);
      if (channels == 4) png_set_gray_to_rgb(png_);
      if (channels == 3) png_set_filler(png_, 0xffff, PNG_FILLER_AFTER);
      if (std::endian::native == std::endian::little) png_set_swap(png_);
      const int pass_count = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      for (int pass = 0; pass < pass_count; ++pass) {
        for (int y = 0; y < size.height; ++y) png_read_row(png_, image.row<png_byte>(y), nullptr);
      }
      png_read_end(png_, nullptr);
    });
    return image;
  }

 private:
  /// libpng exits `body` by longjmp on error, so `body` must not create objects with destructors.
  template <typename Body>
  void call_with_setjmp(const Body& body) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw DecodeError(error_message_.data());
    body();
  }

  static void handle_error(png_structp png, png_const_charp message) {
    auto& buffer = static_cast<PngReader*>(png_get_error_ptr(png))->error_message_;
    std::string_view(message).copy(buffer.data(), buffer.size() - 1);
    png_longjmp(png, 1);
  }

  static void read_bytes(png_structp png, png_bytep data, std::size_t size) {
    std::string_view& remaining = static_cast<PngReader*>(png_get_io_ptr(png))->remaining_;
    if (size > remaining.size()) png_error(png, "unexpected end of file");
    remaining.remove_prefix(remaining.copy(reinterpret_cast<char*>(data), size));
  }

  std::string_view remaining_;
  std::array<char, 200> error_message_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

Image decode_png(std::string_view bytes, const SizeCheck& check_size) {
  return PngReader(bytes).decode_image(check_size);
}

}  // namespace texkiln
