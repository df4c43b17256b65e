#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "texkiln/image.h"
#include "texkiln/limits.h"

namespace texkiln {

/// An image and its mip levels, laid out for SIMD loads: four channels in one, two or four 32-bit words.
class Texture {
 public:
  enum class Format : std::uint8_t {
    kUint8,
    kUint16,
    /// The square root of linear colour in 16 bits, with linear alpha. It represents every 8-bit sRGB value to within
    /// 1/65535 on the sRGB scale, and one multiplication decodes it.
    kSqrt16,
    kFloat,
  };
  static constexpr int kMaxLevels = kSizeBits + 1;

  /// Builds the mip chain with a box filter in linear space; each level is half the previous size, rounded down. `srgb`
  /// applies to integer colour channels. Levels finer than `first_level` are not stored, and sample_texture() clamps
  /// the LOD to it; only that function accepts such a texture. Call it within run_in_task_arena().
  Texture(const Image& image, bool srgb, int first_level = 0);

  /// Stores the given mip levels, of one format. Each is half the previous size, rounded down; the chain may end early.
  Texture(std::span<const Image* const> levels, bool srgb);

  /// Returns the finest `first_level` at which a texture of `image` takes about `max_bytes` or less.
  static int choose_first_level(const Image& image, bool srgb, std::size_t max_bytes);

  Format get_format() const { return format_; }
  Size get_size() const { return size_; }
  bool has_alpha() const { return has_alpha_; }
  int get_level_count() const { return level_count_; }
  int get_first_level() const { return first_level_; }
  /// Returns the index of each level's first texel. Rows are padded; see texel_layout.h.
  const std::int32_t* get_level_offsets() const { return level_offsets_.data(); }
  const std::int32_t* get_words() const { return reinterpret_cast<const std::int32_t*>(texels_.data()); }
  std::size_t get_byte_count() const { return byte_count_; }

  Size get_level_size(int level) const;
  /// Returns a texel in linear space. Its coordinates must be inside the level.
  Vec4 load_texel(int level, int x, int y) const;

 private:
  void allocate_levels();
  void store_row(int level, int y, const Vec4* linear);

  Format format_;
  Size size_;
  bool has_alpha_;
  int level_count_;
  int first_level_;
  std::array<std::int32_t, kMaxLevels + 1> level_offsets_{};
  std::size_t byte_count_ = 0;
  AlignedBuffer texels_;
};

}  // namespace texkiln
