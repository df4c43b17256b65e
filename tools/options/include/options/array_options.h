// The options of the operations on arrays: those of the commands, without the ones that concern their files. As in
// job_options.h, they write to the argument. An option in capitals is a positional argument.
#pragma once

#include "options/job_options.h"
#include "options/project_options.h"
#include "texkiln/array_jobs.h"

namespace texkiln {

OptionSet declare_unwrap_mesh_options(UnwrapJob& job);
OptionSet declare_unwrap_model_options(UnwrapJob& job);
OptionSet declare_rasterize_uv_options(AtlasJob& job);
OptionSet declare_interpolate_options(AtlasJob& job);
OptionSet declare_dilate_options(AtlasJob& job);
OptionSet declare_field_options(AtlasJob& job);
OptionSet declare_bake_images_options(BakeRequest& request);
OptionSet declare_camera_options(CameraOptions& camera);
/// These two have no camera options.
OptionSet declare_render_options(ViewJob& job);
OptionSet declare_rasterize_view_options(ViewJob& job);
OptionSet declare_project_images_options(ProjectJob& job);
OptionSet declare_export_options(ExportJob& job);
OptionSet declare_verify_image_options(VerifyJob& job);

}  // namespace texkiln
