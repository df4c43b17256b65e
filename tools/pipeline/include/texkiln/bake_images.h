// The bake and the view of the commands, with images in memory instead of files.
#pragma once

#include <string>
#include <vector>

#include "texkiln/bake_files.h"
#include "texkiln/view_files.h"

namespace TEXKILN_API texkiln {

struct NamedImage {
  std::string name;
  Image image;
};

struct BakedImages {
  std::vector<NamedImage> images;  // Named [SET_]MAP[.UDIM][.mipN].
  std::vector<std::string> warnings;
};

/// Bakes the job's only model with the texels of bake_files(). The depth defaults to float. The options for files,
/// exports, blending and pipelines must be unset. Throws as bake_files() does, also for an invalid model.
BakedImages bake_images(BakeJob job);

struct RenderedView {
  Camera camera;                   // In world coordinates.
  std::vector<NamedImage> images;  // One per map.
};

struct RenderedViews {
  std::vector<RenderedView> views;
  std::vector<std::string> warnings;
};

/// Renders each of `maps` through each of `cameras`, which replace the job's own. Beside the names that
/// ViewSettings::map takes, "color" is the shaded view and "depth" is that of ViewJob::depth_kind. The depth of the
/// channels defaults to float. Throws as view_files() does.
RenderedViews render_views(const ViewJob& job, const std::vector<std::string>& maps,
                           const std::vector<CameraOptions>& cameras);

}  // namespace TEXKILN_API texkiln
