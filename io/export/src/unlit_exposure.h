#pragma once

#include "texkiln/export_model.h"

namespace texkiln::exporter {

/// Returns the factor that brings the 99th percentile of the lit colour down to 1, or that of very dim light up to 1.
/// Returns 1 for a scene that needs neither.
float choose_unlit_exposure(const Scene& scene, std::span<const ExportImage> images);

}  // namespace texkiln::exporter
