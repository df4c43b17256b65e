#pragma once

#include <filesystem>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

/// Report paths for `check`, `verify` and `diff`. An empty path disables that report.
struct ReportFiles {
  std::filesystem::path junit;
  std::filesystem::path html;  // A self-contained page.
};

}  // namespace TEXKILN_API texkiln
