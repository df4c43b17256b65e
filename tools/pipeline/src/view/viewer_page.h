#pragma once

#include "texkiln/view_files.h"

namespace texkiln {

/// Writes `job.output` as one HTML page that holds the model, its textures and a WebGL 2 viewer.
ViewReport write_viewer_page(const ViewJob& job);

}  // namespace texkiln
