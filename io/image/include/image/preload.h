#pragma once

#include <future>

#include "texkiln/image_file.h"

namespace texkiln {

/// Asynchronously loads the libraries that write `format`, and if `is_read_back` those that read it. OpenImageIO takes
/// longer to load than many bakes. The future blocks in its destructor; the codec reports any failure. Call it within
/// run_in_task_arena().
[[nodiscard]] std::future<void> preload_codecs(FileFormat format, bool is_read_back);

}  // namespace texkiln
