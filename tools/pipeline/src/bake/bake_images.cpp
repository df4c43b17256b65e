#include "texkiln/bake_images.h"

#include "bake/export_files.h"
#include "bake/presets.h"
#include "bake/warnings.h"
#include "bake/write_pages.h"
#include "base/text.h"

namespace texkiln {

BakedImages bake_images(BakeJob job) {
  if (job.models.size() != 1) throw InputError("expected one model, but there are {}.", job.models.size());
  job.settings.depth = job.settings.depth.value_or(Depth::kFloat);
  job.name_template = "{set}_{map}.{udim}";
  apply_preset(job);
  prepare_export(job);
  ModelReport report = {job.models[0]};
  std::vector<BakedMap> maps;
  run_in_task_arena(job.settings.compute, [&] {
    const ModelJob model_job = plan_model(job, false, std::make_shared<InputFiles>(), report);
    for (OutputReport& output : report.outputs) output.path = output.path.stem();
    add_plan_warnings(job, model_job, report);
    maps.resize(report.outputs.size());
    write_pages(model_job, job.settings, {.baked_maps = &maps}, report);
    add_texel_warnings(job, model_job, report);
  });
  BakedImages result = {.warnings = std::move(report.warnings)};
  for (const auto& [output, map] : std::views::zip(report.outputs, maps)) {
    result.images.push_back({output.path.string(), std::move(map.image)});
    for (std::size_t level = 0; level < map.mips.size(); ++level)
      result.images.push_back({format_text("{}.mip{}", output.path.string(), level + 1), std::move(map.mips[level])});
  }
  return result;
}

}  // namespace texkiln
