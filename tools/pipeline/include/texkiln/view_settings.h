// The model-independent options of a camera view.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/backend.h"
#include "texkiln/image_file.h"
#include "texkiln/normals.h"
#include "texkiln/settings.h"
#include "texkiln/view.h"

namespace TEXKILN_API texkiln {

/// An image file, or a bake's output directory, containing MODEL[_SET]_MAP[.UDIM].EXT.
struct BakedSource {
  std::filesystem::path path;
  std::string map;  // For a directory. Empty: the default map for the slot.
};

/// Baked images to apply to the model's materials.
struct BakedInputs {
  std::optional<BakedSource> color, normal, lightmap;
  std::optional<int> uv_set;           // For `color` and `normal`. Unset: the set that a bake would select.
  std::optional<int> lightmap_uv_set;  // Unset: likewise, but set 1 for a file if the model has it.
  std::optional<bool> lightmap_srgb;   // For integer files. Unset: true, unless named as a data map such as ao.
  LightEncoding lightmap_encoding = LightEncoding::kLinear;
  Split split = Split::kAuto;  // The split used for the directories. kAuto: inferred from the file names.
  Sampler sampler = {.mip = MipFilter::kNone};
  std::filesystem::path probes;  // Lights the objects that have no baked light.
};

struct ViewSettings {
  std::string map;                   // Empty: the default shading, or a shader's first output.
  std::optional<FileFormat> format;  // The intended output format.
  std::optional<Depth> depth;        // Unset: as in BakeSettings.
  NormalOptions normals;
  BakedInputs baked;
  ViewOptions view;  // Its `map`, `depth` and `uv_set` are derived from the fields above.
  Compute compute;
  BackendOptions backend;
  ShaderSettings shader;
};

/// Returns `view` with the fields that it has in common with a bake (size, shader and so on) copied from `settings`.
ViewSettings view_settings(ViewSettings view, const BakeSettings& settings, const std::string& map);

/// A baked file that a view reads.
struct BakedFile {
  std::filesystem::path path;
  std::string use;  // "image", "normal-map" or "lightmap".
  int uv_set = 0;
  std::optional<int> udim;
};

/// A model that is ready to render, with the baked images bound to its materials.
struct OpenView {
  Scene scene;
  ViewOptions options;
  ViewPlan plan;
  std::vector<BakedFile> baked;
  std::shared_ptr<const ShaderMaps> shader;  // As in OpenModel.
};

/// Loads `model` and binds `settings.baked` to its materials. Throws InputError.
OpenView open_view(const std::filesystem::path& model, const ViewSettings& settings,
                   const std::shared_ptr<InputFiles>& inputs = std::make_shared<InputFiles>());

/// Creates a viewer on `backend`. `scene` must outlive it.
std::unique_ptr<Viewer> start_viewer(const Scene& scene, const ViewOptions& options, const BackendOptions& backend,
                                     const Compute& compute);

}  // namespace TEXKILN_API texkiln
