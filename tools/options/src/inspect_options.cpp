#include "option_groups.h"

namespace texkiln {
namespace {

Option make_scale_option(const char* name, const char* subjects, std::vector<DensityScale>& scales) {
  const auto add_scale = [&scales](const std::string& text) {
    const char* const expected = "a name and a factor, such as 'floor*=2'";
    const std::size_t separator = text.rfind('=');  // The name may contain '=' too.
    if (separator == std::string::npos) throw_expected(expected);
    scales.push_back({text.substr(0, separator), parse_number<double>(text.substr(separator + 1), expected)});
  };
  const std::string help =
      format_text("Multiplies the texel density of the {} whose names match. May be repeated.", subjects);
  return {name, "GLOB=X", help, ValueKind::kAssignment, add_scale, kRepeatable};
}

}  // namespace

OptionGroup make_unwrap_options(bool& unwrap, UnwrapOptions& options) {
  Option gutter = make_number("--gutter", "auto|N",
                              "Empty texels between charts. auto: 4, or 2 among many tiny charts. Default: auto.",
                              options.gutter, {}, "a number of texels, or auto");
  gutter.add_side_effect([&options] {
    if (options.gutter < 0) throw_expected("0 or more, or auto");
  });
  OptionGroup group = {
      "Unwrapping",
      {make_flag("--unwrap", "Generate a new UV set without overlaps. The options below imply it.", unwrap),
       make_number("--density", "X",
                   "Texels per world unit, on as many pages as needed. Default: the maximum for one page.",
                   options.density, {}, "texels per unit"),
       add_keyword(gutter, "auto", options.gutter, kAutoGutter),
       make_number("--least-width", "N", "Thinner charts are stretched to this many texels. Default: {}.",
                   options.least_width, {}, "a number of texels"),
       make_scale_option("--scale-object", "objects", options.object_scales),
       make_scale_option("--scale-material", "materials", options.material_scales),
       make_number("--scale-hidden", "X", "Multiplies the density of charts that cannot be seen. Default: {}.",
                   options.hidden_scale),
       make_flag("--share-instances",
                 "Give the instances of a mesh one layout, and each a scale and offset into the page.",
                 options.shares_instances),
       make_auto_number("--unwrap-into", "auto|N",
                        "The UV set to generate. auto: the first that the model does not have. Default: {}.",
                        options.uv_set)}};
  for (Option& option : group.options) option.add_side_effect([&unwrap] { unwrap = true; });
  return group;
}

OptionSet declare_options(InspectJob& job) {
  const OptionGroup files = {
      "Files",
      {make_model_option(job.model),
       make_path("-o,--output", "NAME.png|DIR",
                 "Render the layout and its defects: the selected UV set to one image, or all pages of all sets to a "
                 "directory.",
                 job.output, kNoOutputEffect),
       make_size_option("The resolution for density, gutter and mip statistics. Default: {}.", job.size)}};
  return {{files, make_layout_options(job.atlas, nullptr), make_unwrap_options(job.unwrap, job.unwrapping),
           make_compute_options(job.compute)}};
}

}  // namespace texkiln
