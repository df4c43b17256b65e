#pragma once

#include <span>

#include "pipeline/model_job.h"

namespace texkiln {

/// Returns whether BakeJob::export_to names a directory, which gets a GLB for each model.
bool is_export_directory(const BakeJob& job);

/// Validates the export options and adds the maps that the export requires. Throws InputError.
void prepare_export(BakeJob& job);

/// `images` has the encoded bytes of each output. Must be called within run_in_task_arena().
ExportedModel export_bake(const BakeJob& job, const ModelJob& model_job, std::span<const std::string> images,
                          const ModelReport& report);

}  // namespace texkiln
