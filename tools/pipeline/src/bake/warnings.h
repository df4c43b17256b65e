#pragma once

#include "pipeline/model_job.h"

namespace texkiln {

/// Adds the warnings that are known after planning.
void add_plan_warnings(const BakeJob& job, const ModelJob& model_job, ModelReport& report);

/// Adds the warnings that are known after baking.
void add_texel_warnings(const BakeJob& job, const ModelJob& model_job, ModelReport& report);

}  // namespace texkiln
