// Codecs that need OpenImageIO or libtiff. Loading those and their hundreds of dependencies takes longer than most
// bakes, so they are in a lazily loaded module.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "band_encoder.h"
#include "decode_error.h"

namespace texkiln {

struct Codecs {
  const char* version;
  /// `plugin` is OpenImageIO's format name. Sets `has_extra_data` if channels or parts were skipped. Throws
  /// DecodeError.
  Image (*decode)(std::string_view bytes, const std::string& plugin, const SizeCheck& check_size, ImageRole role,
                  bool& has_extra_data);
  std::unique_ptr<BandEncoder> (*make_tga_encoder)(EncodeJob job);
  std::string (*encode_tiff)(std::span<const Image* const> levels, const Compute& compute);
};

/// Loads the module on first use. Throws MachineError on failure.
const Codecs& get_codecs();

}  // namespace texkiln
