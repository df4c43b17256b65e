#pragma once

#include "pipeline/model_job.h"

namespace texkiln {

/// Returns the JSON of BakeJob::manifest, which docs/engines.md specifies.
std::string make_manifest(const BakeJob& job, const ModelJob& model_job, const ModelReport& report);

}  // namespace texkiln
