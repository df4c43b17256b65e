// The lossy encodings of outputs: block compression and JPEG.
#pragma once

#include "pipeline/model_job.h"

namespace texkiln {

/// Throws InputError if BakeSettings::compression contradicts the format or a depth.
void check_compression(const BakeSettings& settings);

/// Throws InputError if lossy files would be the only source of the export's images.
void check_lossy_export(const BakeJob& job);

/// Returns the format that `settings` requests for `map`, or kNone if it requests none or `map` must stay exact.
BlockFormat get_requested_compression(const BakeSettings& settings, const Map& map);

/// Resolves --compress auto. Throws InputError if `format` is lossy and the map must stay exact.
BlockFormat choose_compression(const BakeSettings& settings, const MapRequest& request, FileFormat format);

/// Warns of the channels and values that an output's encoding omits, and of sizes that GPU APIs reject.
void add_compression_warnings(const ModelJob& model_job, ModelReport& report);

}  // namespace texkiln
