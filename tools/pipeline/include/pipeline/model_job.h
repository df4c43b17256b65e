#pragma once

#include <string>
#include <vector>

#include "texkiln/bake_files.h"

namespace texkiln {

/// The pass, page and map that produce one output.
struct OutputSource {
  std::size_t pass = 0, page = 0, map = 0;
  FileFormat format = FileFormat::kPng;
};

/// A loaded model with its planned passes and outputs.
struct ModelJob {
  OpenModel model;
  std::shared_ptr<InputFiles> inputs;
  std::vector<BakePass> passes;
  /// Parallel to ModelReport::outputs: ordered by pass, then page, then map.
  std::vector<OutputSource> sources;
  std::vector<std::filesystem::path> base_images;  // The --over images, in the same order.
  std::vector<std::uint32_t> vertex_lit_parts;     // See BakeJob::vertex_light. If they are all, there is no pass.
  bool has_smoothed_edges = false;  // Whether the export replaces normals at hard edges without a UV cut.

  const Map& get_map(const OutputSource& source) const { return *passes[source.pass].options.maps[source.map].map; }
  const Page& get_page(const OutputSource& source) const { return passes[source.pass].plan.pages[source.page]; }
  const TextureSet& get_texture_set(const OutputSource& source) const {
    return passes[source.pass].plan.atlas.sets[get_page(source).set];
  }
};

/// Loads and plans the model, and fills in the fields of `report` that are known before baking. `single_image` means
/// that `job.output` is an image path. Throws InputError.
ModelJob plan_model(const BakeJob& job, bool single_image, const std::shared_ptr<InputFiles>& inputs,
                    ModelReport& report);

/// Sets the texel format, sRGB flag, compression and mip paths of `output`, whose `path` must be set. Throws InputError
/// if `format` cannot store it.
void set_output_storage(const MapRequest& request, FileFormat format, const BakeSettings& settings,
                        OutputReport& output);

/// Returns the path of mip `level` of `image`.
std::filesystem::path make_mip_path(const std::filesystem::path& image, std::size_t level);

/// Returns the names of the objects that the submeshes `parts` belong to.
std::vector<std::string> list_object_names(const Scene& scene, const std::vector<std::uint32_t>& parts);

}  // namespace texkiln
