#include "bake/output_depths.h"

namespace texkiln {

bool is_promotable(const BakeJob& job, const ModelJob& model_job, const Map& map) {
  const BakeSettings& settings = job.settings;
  const bool is_shader_output = model_job.model.shader && model_job.model.shader->find(map.name) == &map;
  return (is_shader_output || map.semantic == MapSemantic::kEmissive) && !settings.depth &&
         !settings.shader.depths.contains(map.name) && job.over.empty() &&
         supports_depth(settings.format.value_or(FileFormat::kExr), Depth::kFloat) &&
         supports_depth(settings.compression.value_or(BlockFormat::kNone), Depth::kFloat);
}

std::vector<const Map*> list_promotable_maps(const BakeJob& job, const ModelJob& model_job) {
  std::vector<const Map*> maps;
  for (const auto& [map, depth] : model_job.model.options.maps) {
    if (is_integer(depth) && is_promotable(job, model_job, *map)) maps.push_back(map);
  }
  return maps;
}

void set_map_depth(const BakeJob& job, const Map& map, Depth depth, ModelJob& model_job, ModelReport& report) {
  const std::optional<FileFormat> requested = job.settings.format;
  const FileFormat format = requested && supports_depth(*requested, depth) ? *requested
                            : is_integer(depth)                            ? FileFormat::kPng
                                                                           : FileFormat::kExr;
  std::ranges::find(model_job.model.options.maps, &map, &MapRequest::map)->depth = depth;
  for (std::size_t index = 0; index < model_job.sources.size(); ++index) {
    OutputSource& source = model_job.sources[index];
    MapRequest& request = model_job.passes[source.pass].options.maps[source.map];
    if (request.map != &map) continue;
    request.depth = depth;
    OutputReport& output = report.outputs[index];
    if (std::exchange(source.format, format) != format) output.path.replace_extension(get_extension(format));
    set_output_storage(request, format, job.settings, output);
  }
}

}  // namespace texkiln
