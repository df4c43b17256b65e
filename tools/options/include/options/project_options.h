#pragma once

#include "options/option.h"
#include "texkiln/project_files.h"

namespace texkiln {

/// As those of job_options.h.
OptionSet declare_options(ProjectJob& job);

}  // namespace texkiln
