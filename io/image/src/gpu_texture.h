// The texels of KTX2 and DDS files.
#pragma once

#include <memory>
#include <span>

#include "band_encoder.h"
#include "gpu_containers.h"

namespace texkiln {

/// `job` must pass check_encodable().
std::unique_ptr<BandEncoder> make_gpu_texture_encoder(EncodeJob job);
void encode_gpu_texture_mips(std::span<const Image* const> levels, EncodeJob job);

/// Decodes `level` of the file `bytes`. Throws DecodeError.
Image decode_gpu_texture(std::string_view bytes, const StoredLevel& level, const SizeCheck& check_size);

}  // namespace texkiln
