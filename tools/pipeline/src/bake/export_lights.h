// Keeps the lights of an export consistent with its maps, including the maps of an earlier export that it retains.
#pragma once

#include "pipeline/model_job.h"

namespace texkiln {

/// Returns the lights, with the modes and mask channels that the maps of `model` give them.
std::vector<SceneLight> list_baked_lights(const OpenModel& model);

/// A new lightmap invalidates the model's direction and shadow mask images, so this requests those again.
void add_dependent_light_maps(const BakeJob& job, OpenModel& model);

/// Throws InputError if the export would count a light twice, lose it, or scale it differently from the others.
void check_export_lights(const BakeJob& job, const ModelJob& model_job);

}  // namespace texkiln
