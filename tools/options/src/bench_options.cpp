#include "option_groups.h"

namespace texkiln {
namespace {

OptionGroup make_timing_options(BenchJob& job) {
  return {
      "Timing",
      {make_model_option(job.model),
       make_number("--runs", "N", "Timed runs, after one warm-up run. Default: {}.", job.runs, {}, "a number of runs"),
       require_value(make_path("--baseline", "FILE",
                               "The output of an earlier `bench --json`. Exit with status 1 if this run is slower.",
                               job.baseline)),
       make_number("--max-slowdown", "PERCENT", "How much the best time may exceed the baseline's. Default: {}.",
                   job.max_slowdown, {}, "a percentage")}};
}

bool has_traced_map(const BakeSettings& settings) {
  return std::ranges::any_of(get_builtin_maps(), [&](const Map& map) {
    return map.needs(Map::kRays) && std::ranges::contains(settings.maps, map.name);
  });
}

}  // namespace

OptionSet declare_options(BenchJob& job) {
  const auto request = std::make_shared<BakeRequest>();
  BakeSettings& settings = request->job.settings;
  settings = job.settings;
  const OptionSet bake = declare_options(*request);
  const OptionSet common = add_atlas_and_view_options(
      {make_timing_options(job), make_backend_options(settings.backend), make_map_options(settings)}, settings,
      job.view);

  // The order is that of `bake`, in which the options must be applied.
  OptionSet options = {{common.groups[0]}};
  std::vector<std::string> ambiguous_names;  // Of options that have one meaning for light, and another in a view.
  for (OptionGroup group : bake.groups) {
    std::erase_if(group.options, [](const Option& option) {
      return std::ranges::contains(std::array{"MODEL", "--probe", "--slurm"}, option.names);
    });
    for (Option& option : group.options) {
      const Option* const other = common.find_option(option.get_name());
      if (other == nullptr) option.traits.scope = OptionScope::kAtlas;
      if (other == nullptr || other->traits.scope != OptionScope::kView) continue;
      ambiguous_names.push_back(option.get_name());
      option = *other;
      option.traits.scope = OptionScope::kAny;
      option.help += "\nWith a traced map: " + bake.get_option(option.get_name()).help;
      option.parse_value = [&settings, in_view = option.parse_value,
                            in_bake = bake.get_option(option.get_name()).parse_value](const std::string& text) {
        (has_traced_map(settings) ? in_bake : in_view)(text);
      };
    }
    options.groups.push_back(std::move(group));
  }
  for (OptionGroup group : common.groups) {
    std::erase_if(group.options,
                  [&](const Option& option) { return options.find_option(option.get_name()) != nullptr; });
    if (!group.options.empty()) options.groups.push_back(std::move(group));
  }
  options.finalize_job = [&job, request, ambiguous_names, select_view = common.finalize_job](
                             const OptionSet& all, std::vector<GivenOption> applied) {
    job.settings = request->job.settings;
    job.files = request->job;
    job.files.given = all.filter_stored_options(applied);
    const auto is_ambiguous = [&](const GivenOption& option) {
      return std::ranges::contains(ambiguous_names, option.name);
    };
    if (!has_traced_map(job.settings) && std::ranges::any_of(applied, is_ambiguous)) applied.push_back({"--view"});
    select_view(all, applied);
  };
  return options;
}

}  // namespace texkiln
