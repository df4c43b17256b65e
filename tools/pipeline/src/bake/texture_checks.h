#pragma once

#include "pipeline/model_job.h"

namespace texkiln {

/// Throws InputError if a texture that a map reads is missing, or is outside its model's directory and would be copied
/// into the export.
void check_texture_files(const BakeJob& job, const ModelJob& model_job);

}  // namespace texkiln
