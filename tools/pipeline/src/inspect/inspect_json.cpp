#include <algorithm>

#include "json.h"
#include "texkiln/inspect_files.h"

namespace texkiln {
namespace {

constexpr std::size_t kMaxListLength = 100;

Json face_to_json(const Scene& scene, std::uint32_t triangle) {
  return {{"face", 1 + (scene.mesh.faces.empty() ? triangle : scene.mesh.faces[triangle])},
          {"object", get_object_name(scene, scene.parts[find_submesh_index(scene, triangle)].object)}};
}

Json faces_to_json(const Scene& scene, const std::vector<std::uint32_t>& triangles) {
  Json faces = Json::array();
  for (std::size_t k = 0; k < triangles.size() && faces.size() < kMaxListLength; ++k) {
    Json face = face_to_json(scene, triangles[k]);
    if (faces.empty() || faces.back() != face) faces.push_back(std::move(face));
  }
  return {{"triangles", triangles.size()}, {"faces", faces}};
}

Json overlaps_to_json(const Scene& scene, const SetInspection& stats) {
  Json pairs = Json::array();
  for (const FaceOverlap& pair : std::span(stats.overlaps).first(std::min(stats.overlaps.size(), kMaxListLength))) {
    pairs.push_back({{"upper", face_to_json(scene, pair.owner)},
                     {"lower", face_to_json(scene, pair.hidden)},
                     {"texels", pair.texels}});
  }
  return {{"triangles", stats.overlapping}, {"pairs", pairs}};
}

Json gutter_to_json(const Scene& scene, const Gutter& gutter) {
  return {{"texels", gutter.texels},
          {"last_mip_level", gutter.last_mip_level()},
          {"x", gutter.at.x},
          {"y", gutter.at.y},
          {"between", Json::array({face_to_json(scene, gutter.first), face_to_json(scene, gutter.second)})}};
}

Json texture_set_to_json(const Scene& scene, const TextureSet& set, const SetInspection& stats) {
  Json tiles;
  for (const UvViewport& viewport : stats.canvases) {
    if (set.outside == Outside::kUdim) tiles.push_back(get_udim_number(viewport.square));
  }
  const Density& density = stats.density;
  return {
      {"set", set.name},
      {"udim", tiles},
      {"triangles", stats.triangles},
      {"triangles_without_area", stats.without_area},
      {"islands", stats.islands},
      {"uv_area", stats.uv_area},
      {"use", stats.use()},
      {"drawn_width", stats.drawn_size.width},
      {"drawn_height", stats.drawn_size.height},
      {"covered_texels", stats.texels.covered},
      {"overlapped_texels", stats.texels.overlapped},
      {"overlaps", overlaps_to_json(scene, stats)},
      {"flipped", faces_to_json(scene, stats.flipped)},
      {"collapsed", faces_to_json(scene, stats.collapsed)},
      {"outside", faces_to_json(scene, stats.outside)},
      {"density",
       {{"p5", density.low}, {"median", density.median}, {"p95", density.high}, {"even_share", density.even_share}}},
      {"gutter", stats.gutter ? gutter_to_json(scene, *stats.gutter) : Json()}};
}

Json uv_set_to_json(const Scene& scene, const Inspection& inspection) {
  Json sets = Json::array();
  for (std::size_t k = 0; k < inspection.sets.size(); ++k) {
    sets.push_back(texture_set_to_json(scene, inspection.atlas.sets[k], inspection.sets[k]));
  }
  return {{"uv", inspection.atlas.uv_set},
          {"split", name(inspection.atlas.split)},
          {"fit", inspection.faults.empty()},
          {"faults", inspection.faults},
          {"sets", sets}};
}

}  // namespace

std::string to_json(const InspectReport& report) {
  Json uv_sets = Json::array(), pictures = Json::array(), unwrapped;
  for (const Inspection& inspection : report.uv_sets) uv_sets.push_back(uv_set_to_json(report.scene, inspection));
  for (const std::filesystem::path& path : report.pictures) pictures.push_back(path.string());
  if (const std::optional<Unwrapped>& result = report.unwrapped) {
    unwrapped = {{"charts", result->charts},
                 {"pages", result->page_count},
                 {"density", result->density},
                 {"ms", report.unwrap_ms}};
  }
  return serialize_json({{"model", report.scene.name},
                         {"fit", report.is_fit()},
                         {"uv", report.uv_sets.empty() ? Json() : Json(report.uv_sets[0].atlas.uv_set)},
                         {"width", report.size.width},
                         {"height", report.size.height},
                         {"triangles", report.scene.mesh.triangles.size()},
                         {"uv_sets", uv_sets},
                         {"unwrap", unwrapped},
                         {"pictures", pictures},
                         {"warnings", report.warnings}});
}

}  // namespace texkiln
