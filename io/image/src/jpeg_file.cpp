// Calls libjpeg-turbo directly, because loading OpenImageIO takes longer than decoding most textures. Its integer DCT
// has the same results on every CPU.
#include "jpeg_file.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <utility>

#include <jpeglib.h>
// This needs the configuration macros of jpeglib.h.
#include <jerror.h>

#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Returns whether the bytes that libjpeg has just skipped are padding, and not the rest of a corrupt scan.
bool has_skipped_padding(const jpeg_decompress_struct& codec) {
  constexpr int kMaxNonzeroBytes = 16;
  const int byte_count = codec.err->msg_parm.i[0], next_marker = codec.err->msg_parm.i[1];
  if (codec.input_scan_number == 0) return true;
  if (next_marker != JPEG_EOI) return false;
  const JOCTET* const end = codec.src->next_input_byte;
  return byte_count - std::count(end - byte_count, end, 0) <= kMaxNonzeroBytes;
}

bool is_harmless_warning(j_common_ptr codec) {
  const int code = codec->err->msg_code;
  return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
         (code == JWRN_EXTRANEOUS_DATA && has_skipped_padding(*reinterpret_cast<j_decompress_ptr>(codec)));
}

/// Turns libjpeg's errors into exceptions. Most warnings are errors too, since they mean that texels are made up.
class JpegErrorHandler : public jpeg_error_mgr {
 public:
  JpegErrorHandler() {
    jpeg_std_error(this);
    emit_message = [](j_common_ptr codec, int level) {
      if (level < 0 && !is_harmless_warning(codec)) codec->err->error_exit(codec);
    };
    error_exit = [](j_common_ptr codec) {
      auto& handler = *static_cast<JpegErrorHandler*>(codec->err);
      handler.format_message(codec, handler.message_.data());
      std::longjmp(handler.jump_buffer_, 1);
    };
  }

  /// libjpeg exits `body` by longjmp on error, so `body` must not create objects with destructors.
  template <typename Exception, typename Body>
  void call_with_setjmp(const Body& body) {
    if (setjmp(jump_buffer_) != 0) throw Exception(std::string(message_.data()));
    body();
  }

 private:
  std::array<char, JMSG_LENGTH_MAX> message_{};
  std::jmp_buf jump_buffer_{};
};

/// JPEG files store the inverse of each ink.
void convert_cmyk_to_rgb(Image& image) {
  for (int y = 0; y < image.height(); ++y) {
    for (auto& [c, m, yellow, k] : std::span(image.row<std::array<std::uint8_t, 4>>(y), image.width())) {
      for (std::uint8_t* channel : {&c, &m, &yellow}) *channel = (*channel * k + 127) / 255;
      k = 255;
    }
  }
}

class JpegEncoder : public BandEncoder {
 public:
  explicit JpegEncoder(EncodeJob job) : job_(std::move(job)) {
    destination_.init_destination = [](j_compress_ptr codec) { get_encoder(codec).reset_buffer(); };
    destination_.empty_output_buffer = [](j_compress_ptr codec) {
      get_encoder(codec).flush_buffer(kBufferBytes);
      return TRUE;
    };
    destination_.term_destination = [](j_compress_ptr codec) {
      get_encoder(codec).flush_buffer(kBufferBytes - codec->dest->free_in_buffer);
    };
    call_codec([&] {
      jpeg_create_compress(&codec_);
      codec_.client_data = this;
      codec_.dest = &destination_;
      codec_.image_width = job_.size.width;
      codec_.image_height = job_.size.height;
      codec_.input_components = job_.format.stored_channels();
      codec_.in_color_space = job_.format.channels == 1 ? JCS_GRAYSCALE : JCS_EXT_RGBX;
      jpeg_set_defaults(&codec_);
      jpeg_set_quality(&codec_, kQuality, TRUE);
      // Chroma subsampling would mix the channels of data maps.
      codec_.comp_info[0].h_samp_factor = codec_.comp_info[0].v_samp_factor = 1;
      jpeg_start_compress(&codec_, TRUE);
    });
  }

  void add_rows(const Image& band, int first_row, int row_count) override {
    for (int y = first_row; y < first_row + row_count; ++y) {
      job_.compute.throw_if_cancelled();
      auto* row = const_cast<JSAMPLE*>(band.row<JSAMPLE>(y));
      call_codec([&] { jpeg_write_scanlines(&codec_, &row, 1); });
    }
  }

  void finish_image() override {
    call_codec([&] { jpeg_finish_compress(&codec_); });
  }

 private:
  static constexpr int kQuality = 95;
  static constexpr std::size_t kBufferBytes = 1 << 16;

  static JpegEncoder& get_encoder(j_compress_ptr codec) { return *static_cast<JpegEncoder*>(codec->client_data); }

  template <typename Body>
  void call_codec(const Body& body) {
    errors_.call_with_setjmp<MachineError>(body);
    if (sink_exception_) std::rethrow_exception(sink_exception_);
  }

  void reset_buffer() {
    destination_.next_output_byte = reinterpret_cast<JOCTET*>(buffer_.data());
    destination_.free_in_buffer = kBufferBytes;
  }

  void flush_buffer(std::size_t byte_count) {
    try {
      if (!sink_exception_) job_.sink(std::exchange(offset_, offset_ + byte_count), {buffer_.data(), byte_count});
    } catch (...) {
      sink_exception_ = std::current_exception();  // It must not unwind through C code.
    }
    reset_buffer();
  }

  EncodeJob job_;
  JpegErrorHandler errors_;
  jpeg_destination_mgr destination_{};
  jpeg_compress_struct codec_ = {.err = &errors_};
  std::unique_ptr<jpeg_compress_struct, decltype(&jpeg_destroy_compress)> codec_owner_{&codec_, jpeg_destroy_compress};
  std::array<char, kBufferBytes> buffer_{};
  std::uint64_t offset_ = 0;
  std::exception_ptr sink_exception_;
};

}  // namespace

Image decode_jpeg(std::string_view bytes, const SizeCheck& check_size) {
  JpegErrorHandler errors;
  jpeg_decompress_struct codec = {.err = &errors};
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(&codec,
                                                                                          jpeg_destroy_decompress);
  errors.call_with_setjmp<DecodeError>([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&codec, TRUE);
  });
  const Size size = {static_cast<int>(codec.image_width), static_cast<int>(codec.image_height)};
  check_size(size);
  const bool is_grey = codec.out_color_space == JCS_GRAYSCALE, is_cmyk = codec.out_color_space == JCS_CMYK;
  if (!is_grey && !is_cmyk) codec.out_color_space = JCS_EXT_RGBA;
  Image image(size, {is_grey ? 1 : 3, Depth::kUint8});
  errors.call_with_setjmp<DecodeError>([&] {
    jpeg_start_decompress(&codec);
    for (int y = 0; y < size.height; ++y) {
      auto* row = image.row<JSAMPLE>(y);
      jpeg_read_scanlines(&codec, &row, 1);
    }
    jpeg_finish_decompress(&codec);  // A corrupt scan may show only by ending early.
  });
  if (is_cmyk) convert_cmyk_to_rgb(image);
  return image;
}

std::unique_ptr<BandEncoder> make_jpeg_encoder(EncodeJob job) { return std::make_unique<JpegEncoder>(std::move(job)); }

}  // namespace texkiln
