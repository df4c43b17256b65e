#include "options/array_options.h"

#include "option_groups.h"
#include "option_selection.h"

namespace texkiln {
namespace {

constexpr const char* kSizeHelp = "In texels, up to 32768 a side. Default: {}.";

OptionSet make_option_set(std::vector<Option> options, Compute& compute) {
  return {{{"Options", std::move(options)}, make_compute_options(compute)}};
}

std::vector<Option> select_unwrap_options(UnwrapOptions& options, OptionNames names) {
  const auto is_implied = std::make_shared<bool>();
  std::vector<Option> selected = select_options({make_unwrap_options(*is_implied, options)}, names);
  for (Option& option : selected) option.add_side_effect([is_implied] {});  // Extends its lifetime.
  selected.insert(selected.begin(), make_size_option(kSizeHelp, options.size));
  return selected;
}

OptionSet select_atlas_options(AtlasJob& job, OptionNames names) {
  BakeOptions& bake = job.bake;
  const OptionGroup own = {
      "",
      {make_size_option(kSizeHelp, bake.size), make_normals_option(job.normals),
       make_single_overlap_option(bake.overlap),
       make_choice("--outside", "Whether UVs and margins wrap around the unit square. Default: {}.", bake.atlas.outside,
                   {{"repeat", Outside::kRepeat}, {"clip", Outside::kClip}}),
       make_number("--batch-size", "N", "The maximum number of points per call. Default: {}.", job.batch_size)}};
  return make_option_set(
      select_options({own, make_coverage_options(bake), make_layout_options(bake.atlas, nullptr)}, names), job.compute);
}

/// Arrays hold what an EXR would.
OptionSet default_to_float(OptionSet options, std::optional<Depth>& depth) {
  for (OptionGroup& group : options.groups) {
    std::ranges::replace_if(
        group.options, [](const Option& option) { return option.get_name() == "--depth"; },
        make_depth_option("Bits per channel. Colours are sRGB in integers, and linear in floats. Default: float.",
                          depth));
  }
  return options;
}

}  // namespace

OptionSet declare_unwrap_mesh_options(UnwrapJob& job) {
  return make_option_set(select_unwrap_options(job.options, {"--gutter", "--least-width", "--scale-hidden"}),
                         job.compute);
}

OptionSet declare_unwrap_model_options(UnwrapJob& job) {
  return make_option_set(select_unwrap_options(job.options, {"--gutter", "--least-width", "--scale-hidden",
                                                             "--scale-object", "--scale-material", "--unwrap-into"}),
                         job.compute);
}

OptionSet declare_rasterize_uv_options(AtlasJob& job) {
  return select_atlas_options(job, {"--size", "--coverage", "--outside"});
}

OptionSet declare_interpolate_options(AtlasJob& job) { return select_atlas_options(job, {}); }

OptionSet declare_dilate_options(AtlasJob& job) { return select_atlas_options(job, {"--margin", "--outside"}); }

OptionSet declare_field_options(AtlasJob& job) {
  return select_atlas_options(job, {"--size", "--batch-size", "--coverage", "--margin", "--normals", "--uv",
                                    "--outside", "--overlap", "--only", "--exclude"});
}

OptionSet declare_bake_images_options(BakeRequest& request) {
  const OptionSet options = remove_groups(declare_options(request), {"--unwrap", "--export", "--shard"});
  return default_to_float(remove_options(options, {"--output", "--format", "--probe", "--compress", "--name", "--over",
                                                   "--blend", "--vertex-light", "--manifest"}),
                          request.job.settings.depth);
}

OptionSet declare_render_options(ViewJob& job) {
  return default_to_float(
      remove_options(remove_groups(declare_options(job), {"--orbit"}), {"--output", "--save-depth", "--map"}),
      job.settings.depth);
}

OptionSet declare_rasterize_view_options(ViewJob& job) {
  return make_option_set(
      select_options(declare_options(job).groups, {"MODEL", "--size", "--cull", "--only", "--exclude"}),
      job.settings.compute);
}

OptionSet declare_project_images_options(ProjectJob& job) {
  return remove_options(remove_groups(declare_options(job), {"--unwrap"}),
                        {"CAMERAS", "--output", "--save-mask", "--export"});
}

OptionSet declare_export_options(ExportJob& job) {
  BakeSettings& settings = job.settings;
  std::vector<Option> options =
      select_options({make_layout_options(settings.bake.atlas, nullptr), make_map_options(settings)},
                     {"--uv", "--only", "--exclude", "--normals", "--directx"});
  options.push_back(make_model_option(job.model));
  options.push_back(make_copy_outside_images_option(job.copy_outside_images));
  return make_option_set(std::move(options), settings.compute);
}

OptionSet declare_verify_image_options(VerifyJob& job) {
  return remove_options(declare_options(job), {"--raw", "--row-bytes"});
}

}  // namespace texkiln
