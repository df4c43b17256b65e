#include "base/text.h"
#include "json.h"
#include "pipeline/error_report.h"
#include "texkiln/bake_files.h"

namespace texkiln {
namespace {

Json path_to_json(const std::filesystem::path& path) { return path.empty() ? Json() : Json(path.string()); }

Json paths_to_json(const std::vector<std::filesystem::path>& paths) {
  Json list = Json::array();
  for (const std::filesystem::path& path : paths) list.push_back(path.string());
  return list;
}

Json export_to_json(const ModelReport& model) {
  Json primitives = Json::array();
  for (const ExportedPart& part : model.export_parts) {
    if (part.primitive < 0) continue;
    Json textures = Json::array();
    for (const ExportedTexture& texture : part.textures) {
      const OutputReport& output = model.outputs[texture.source];
      const bool is_bound = !texture.slot.empty();
      textures.push_back({{"map", output.map},
                          {"path", path_to_json(output.path)},
                          {"uv", texture.uv_set},
                          {"slot", is_bound ? Json(texture.slot) : Json()},
                          {"image", is_bound ? Json(texture.image) : Json()},
                          {"uri", texture.uri.empty() ? Json() : Json(texture.uri)},
                          {"intensity", texture.intensity}});
    }
    primitives.push_back({{"node", part.node},
                          {"name", part.node_name},
                          {"mesh", part.mesh},
                          {"primitive", part.primitive},
                          {"material", part.material},
                          {"textures", textures}});
  }
  return {{"path", model.export_files.back().string()},
          {"files", paths_to_json(model.export_files)},
          {"unlit_exposure", model.unlit_exposure},
          {"nodes", primitives}};
}

Json output_to_json(const OutputReport& output, const ModelReport& model) {
  const std::optional<Texel> first = output.non_finite.first;
  return {{"path", path_to_json(output.path)},
          {"mip_paths", paths_to_json(output.levels)},
          {"up_to_date", output.up_to_date},
          {"model", model.model.string()},
          {"map", output.map},
          {"set", output.set},
          {"uv", output.uv_set},
          {"udim", output.udim ? Json(*output.udim) : Json()},
          {"objects", output.objects},
          {"width", output.size.width},
          {"height", output.size.height},
          {"channels", output.format.channels},
          {"depth", name(output.format.depth)},
          {"srgb", output.srgb},
          {"compression", name(output.compression)},
          {"hash", output.hash == 0 ? Json() : Json(format_text("{:016x}", output.hash))},
          {"covered_texels", output.covered},
          {"overlapped_texels", output.overlapped},
          {"unfilled_texels", output.unfilled},
          {"clipped_texels", output.clipped},
          {"skipped_triangles", output.skipped},
          {"nan_texels", output.non_finite.nan},
          {"infinite_texels", output.non_finite.infinite},
          {"first_non_finite", first ? Json{first->x, first->y} : Json()}};
}

Json model_to_json(const ModelReport& model) {
  if (model.error) return {{"path", model.model.string()}, {"error", *model.error}};
  Json json = {{"path", model.model.string()},
               {"triangles", model.triangles},
               {"uv", model.uv_set},
               {"split", name(model.split)},
               {"warnings", model.warnings}};
  if (!model.normals.empty()) json["normals"] = model.normals;
  if (model.missed) json["missed_texels"] = *model.missed;
  if (model.choices.reach) json["reach"] = *model.choices.reach;
  if (model.choices.distance) json["distance"] = *model.choices.distance;  // Infinity becomes null.
  if (model.choices.white_sky) json["white_sky"] = true;
  if (const std::optional<ShardReport>& shard = model.shard) {
    json["shard"] = {{"path", shard->path.string()}, {"tiles", shard->tiles}, {"up_to_date", shard->up_to_date}};
  }
  if (model.unwrapped) {
    json["unwrap"] = {{"uv", model.unwrapped->uv_set},
                      {"pages", model.unwrapped->page_count},
                      {"charts", model.unwrapped->charts},
                      {"density", model.unwrapped->density},
                      {"triangles_without_area", model.unwrapped->triangles_without_area}};
  }
  if (model.bounds) {
    const auto& [low, high] = *model.bounds;
    json["bounds"] = {{"min", {low.x, low.y, low.z}}, {"max", {high.x, high.y, high.z}}};
  }
  return json;
}

}  // namespace

std::string to_json(const BakeReport& report) {
  Json outputs = Json::array(), models = Json::array();
  ModelReport totals;
  for (const ModelReport& model : report.models) {
    for (const OutputReport& output : model.outputs) outputs.push_back(output_to_json(output, model));
    models.push_back(model_to_json(model));
    totals.covered += model.covered, totals.overlapped += model.overlapped, totals.skipped += model.skipped;
    if (model.missed) totals.missed = totals.missed.value_or(0) + *model.missed;
    totals.times.add(model.times);
    if (!totals.error) totals.error = model.error;
  }
  Json json = {{"outputs", outputs},
               {"models", models},
               {"covered_texels", totals.covered},
               {"overlapped_texels", totals.overlapped},
               {"skipped_triangles", totals.skipped},
               {"threads", report.threads},
               {"simd", name(report.simd)},
               {"stages_ms", stage_times_to_json(totals.times)},
               {"total_ms", report.total_ms}};
  if (report.dry_run) json["dry_run"] = true;
  if (totals.missed) json["missed_texels"] = *totals.missed;
  if (!report.models.empty() && !report.models[0].export_files.empty())
    json["export"] = export_to_json(report.models[0]);
  if (totals.error) json["error"] = *totals.error;
  return serialize_json(json);
}

std::string format_error_json(const std::string& message) { return serialize_json({{"error", message}}); }

}  // namespace texkiln
