#include "pipeline/model_job.h"

#include <bit>
#include <ranges>
#include <set>

#include "atlas/selection.h"
#include "atlas/uv_range.h"
#include "bake/export_lights.h"
#include "bake/output_compression.h"
#include "bake/packed_map.h"
#include "bake/presets.h"
#include "bake/strict_overlap.h"
#include "bake/texture_checks.h"
#include "base/text.h"
#include "geometry/uncut_edges.h"
#include "name_template.h"
#include "output_names.h"
#include "texkiln/error.h"
#include "texkiln/inspect.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

bool has_usable_uvs(const OpenModel& model, std::vector<BakePass>& passes, const Compute& compute) {
  const Scene& scene = model.scene;
  return std::ranges::all_of(passes, [&](BakePass& pass) {
    if (!find_faults(scene, pass.plan.atlas, compute).empty()) return false;
    // Throws for a small but visible overlap.
    Baker baker(scene, expand_packs(model, pass.options), compute);
    check_overlap_strictly(baker, pass.plan);
    return true;
  });
}

/// An unlit material multiplies light by the other maps, so all of them use the lightmap's UV set.
std::vector<BakePass> plan_job_passes(const BakeJob& job, const OpenModel& model) {
  std::vector<BakePass> passes = plan_passes(model.scene, model.options, job.settings.compute);
  if (!job.exporting.unlit || passes.size() == 1) return passes;
  BakeOptions unified_options = model.options;
  unified_options.atlas.uv_set = passes.back().plan.atlas.uv_set;
  return plan_passes(model.scene, unified_options, job.settings.compute);
}

bool is_blending_selection(const BakeJob& job) {
  const AtlasOptions& atlas = job.settings.bake.atlas;
  return !job.over.empty() && !(atlas.only.empty() && atlas.exclude.empty());
}

/// The previous bake may cover the selection or the whole model, so both must select the same UV set.
void check_selection_uv_set(const BakeJob& job, const ModelJob& model_job) {
  for (const auto& [options, plan] : model_job.passes) {
    BakeOptions unfiltered = options;
    unfiltered.atlas.only = unfiltered.atlas.exclude = {};
    int uv_set = plan.atlas.uv_set;
    try {
      uv_set = plan_bake(model_job.model.scene, unfiltered, job.settings.compute).atlas.uv_set;
    } catch (const InputError&) {
      // Then no bake of the whole model can exist.
    }
    if (uv_set == plan.atlas.uv_set) continue;
    throw InputError(
        "{}: the whole model bakes into UV set {}, and the selection into {}. Specify with --uv which one "
        "--over's image uses.",
        model_job.model.scene.name, uv_set, plan.atlas.uv_set);
  }
}

/// Plans the passes on the existing UVs, or unwraps first.
std::vector<BakePass> plan_or_unwrap(const BakeJob& job, OpenModel& model, ModelReport& report) {
  Stopwatch stopwatch;
  const Compute& compute = job.settings.compute;
  AtlasOptions& atlas = model.options.atlas;
  if (!job.unwrap) {
    const bool is_explicit = atlas.uv_set || model.options.overlap != Overlap::kStop;
    const bool may_unwrap = !job.export_to.empty() && !is_explicit;
    try {
      std::vector<BakePass> passes = plan_job_passes(job, model);
      const bool keep_uvs = !may_unwrap || has_usable_uvs(model, passes, compute);
      report.times.add("plan", stopwatch.measure_lap());
      if (keep_uvs) return passes;
    } catch (const InputError&) {
      if (!may_unwrap) throw;  // Otherwise, an error that unwrapping does not fix is thrown again below.
    }
  }
  if (is_blending_selection(job)) {
    throw InputError(
        model.scene.name +
        ": unwrapping a selection generates UVs that differ from --over's image. Blend onto the model that the "
        "previous bake exported.");
  }
  UnwrapOptions options = job.unwrapping;
  options.size = model.options.size;
  options.uv_set = atlas.uv_set;
  options.only = atlas.only, options.exclude = atlas.exclude;
  report.unwrapped = unwrap(model.scene, options, compute);
  report.unwrapped->select(atlas);
  report.times.add("unwrap", stopwatch.measure_lap());
  std::vector<BakePass> passes = plan_job_passes(job, model);
  report.times.add("plan", stopwatch.measure_lap());
  return passes;
}

/// No texel can hide a hard edge that has no UV cut, but an export carries its own normals, so it smooths that.
/// Returns a suffix for ModelReport::normals.
std::string resolve_uncut_edges(const BakeJob& job, ModelJob& model_job) {
  OpenModel& model = model_job.model;
  const auto pass = std::ranges::find_if(model_job.passes, [&](const BakePass& candidate) {
    return std::ranges::any_of(expand_packs(model, candidate.options).maps,
                               [](const MapRequest& request) { return request.map->semantic == MapSemantic::kNormal; });
  });
  if (!model.options.high.scene || pass == model_job.passes.end()) return "";
  std::vector<int> images(model.scene.parts.size(), -1);
  for (const auto& [index, set] : std::views::enumerate(pass->plan.atlas.sets)) {
    for (const std::uint32_t part : set.parts) images[part] = static_cast<int>(index);
  }
  const UncutEdges edges = find_uncut_edges(model.scene, images, pass->plan.atlas.uv_set);
  if (edges.count == 0) return "";
  const std::string text = format_text("{} hard edge{} without a UV cut", edges.count, edges.count == 1 ? "" : "s");
  if (job.export_to.empty() || job.settings.normals.mode != NormalOptions::Mode::kAuto)
    return format_text("; lines will show along {}, unless --export or --normals smooth replaces the normals", text);
  smooth_uncut_edges(model.scene, edges);
  model_job.has_smoothed_edges = true;
  model_job.passes = plan_job_passes(job, model);  // Seams depend on the normals.
  return ", smoothed across " + text;
}

/// Takes the objects of BakeJob::vertex_light out of the atlas. Returns whether any others remain.
bool select_vertex_lit_parts(const BakeJob& job, ModelJob& model_job) {
  if (job.vertex_light.empty()) return true;
  const Scene& scene = model_job.model.scene;
  AtlasOptions& atlas = model_job.model.options.atlas;
  std::vector<bool> is_vertex_lit(scene.objects.size());
  for (const std::string& pattern : job.vertex_light) {
    for (const std::uint32_t object : find_matching_names(scene, EntityKind::kObject, pattern, "--vertex-light"))
      is_vertex_lit[object] = true;
  }
  const std::vector<std::uint32_t> selected = select_submeshes(scene, atlas);
  std::ranges::copy_if(selected, std::back_inserter(model_job.vertex_lit_parts),
                       [&](std::uint32_t part) { return is_vertex_lit[scene.parts[part].object]; });
  atlas.exclude.append_range(job.vertex_light);
  return model_job.vertex_lit_parts.size() < selected.size();
}

/// An unlit material has no normal map, so the effect of that on the light goes into its colour.
void add_relief_map(const BakeJob& job, OpenModel& model) {
  const Map& relief = find_map("light-relief");
  const auto has_relief = [](const Material& material) { return material.normal_texture && !material.unlit; };
  if (!job.exporting.unlit || std::ranges::contains(model.options.maps, &relief, &MapRequest::map) ||
      std::ranges::none_of(model.options.shaded_scene(model.scene, relief).materials, has_relief))
    return;
  model.options.maps.push_back({&relief, Depth::kFloat});
  model.formats.push_back(FileFormat::kExr);
}

/// An export chooses its samplers, and a repeating one would leak each edge of a plane into the opposite one.
void clamp_unit_square_pages(ModelJob& model_job) {
  for (BakePass& pass : model_job.passes) {
    for (Page& page : pass.plan.pages) {
      const TextureSet& set = pass.plan.atlas.sets[page.set];
      page.canvas.repeat = page.canvas.repeat && !are_uvs_in_unit_square(model_job.model.scene, set.parts, set.uv_set);
    }
  }
}

/// Makes `orm` a pack that takes its occlusion from an `ao` of the same UV set.
void pack_occlusion_into_orm(ModelJob& model_job) {
  OpenModel& model = model_job.model;
  for (BakePass& pass : model_job.passes) {
    const auto orm = std::ranges::find(pass.options.maps, &find_map("orm"), &MapRequest::map);
    if (orm == pass.options.maps.end() || !std::ranges::contains(pass.options.maps, &find_map("ao"), &MapRequest::map))
      continue;
    const auto pack = std::make_shared<PackedMap>(make_packed_map({"orm", {"ao", "orm.gb"}}, find_map));
    model.packs.push_back(pack);
    std::ranges::find(model.options.maps, orm->map, &MapRequest::map)->map = &pack->map;
    orm->map = &pack->map;
  }
}

void list_outputs(const BakeJob& bake_job, ModelJob& job, const std::string& stem, std::vector<OutputReport>& outputs) {
  const fs::path directory = bake_job.output.empty() ? bake_job.export_to.parent_path() : bake_job.output;
  const std::string name_template = bake_job.name_template.value_or(std::string(kDefaultNameTemplate));
  std::set<std::string> names;
  const std::vector<MapRequest>& all_maps = job.model.options.maps;
  for (std::size_t pass = 0; pass < job.passes.size(); ++pass) {
    const auto& [options, plan] = job.passes[pass];
    const std::vector<std::string> set_names = make_set_file_names(plan.atlas.sets);
    for (std::size_t index = 0; index < plan.pages.size(); ++index) {
      const Page& page = plan.pages[index];
      const TextureSet& set = plan.atlas.sets[page.set];
      OutputReport output = {.set = set.name,
                             .uv_set = set.uv_set,
                             .objects = list_object_names(job.model.scene, set.parts),
                             .size = page.canvas.size};
      if (set.outside == Outside::kUdim) output.udim = get_udim_number(page.canvas.square);
      for (std::size_t map = 0; map < options.maps.size(); ++map) {
        const MapRequest& request = options.maps[map];
        const FileFormat format =
            job.model.formats[std::ranges::find(all_maps, request.map, &MapRequest::map) - all_maps.begin()];
        output.map = request.map->name;
        const std::string name = expand_name_template(
            name_template, {stem, set_names[page.set], sanitize_file_name(get_map_label(bake_job.preset, output.map)),
                            output.udim ? std::to_string(*output.udim) : ""});
        if (bake_job.name_template && !names.insert(to_lower_case(name)).second) {
          throw InputError(
              "--name \"{}\": several images are named {}. Tell them apart with {{set}}, {{map}} or {{udim}}.",
              name_template, name);
        }
        output.path = directory / format_text("{}.{}", name, get_extension(format));
        outputs.push_back(output);
        job.sources.push_back({pass, index, map, format});
      }
    }
  }
}

/// Must be called while `outputs` still have their generated names.
std::vector<fs::path> find_base_images(const fs::path& over, const Scene& scene,
                                       const std::vector<OutputReport>& outputs) {
  std::error_code ignored;
  std::vector<fs::path> files;
  if (fs::is_directory(over, ignored)) {
    for (const OutputReport& output : outputs) files.push_back(over / output.path.filename());
  } else if (outputs.size() == 1 || !fs::exists(over, ignored)) {
    files.push_back(over);
  } else {
    throw InputError("{}: the bake produces {} images, but --over {} is one image. Pass their directory to --over.",
                     scene.name, outputs.size(), over.string());
  }
  for (const fs::path& file : files) {
    if (fs::exists(file, ignored)) continue;
    throw InputError("--over: {} does not exist. Check the path{}.", file.string(),
                     file == over ? "" : ", and use the --split of the previous bake");
  }
  return files;
}

}  // namespace

fs::path make_mip_path(const fs::path& image, std::size_t level) {
  return fs::path(image).replace_extension(format_text(".mip{}{}", level, image.extension().string()));
}

void set_output_storage(const MapRequest& request, FileFormat format, const BakeSettings& settings,
                        OutputReport& output) {
  output.format = request.format();
  output.srgb = request.map->kind == MapKind::kColor && is_integer(request.depth);
  output.compression = choose_compression(settings, request, format);
  check_encodable(output.size, output.format,
                  {.format = format, .srgb = output.srgb, .compression = output.compression});
  output.levels.clear();
  if (!settings.bake.mips || supports_mips(format)) return;
  const int count = std::bit_width(static_cast<unsigned>(std::max(output.size.width, output.size.height)));
  for (int level = 1; level < count; ++level) output.levels.push_back(make_mip_path(output.path, level));
}

std::vector<std::string> list_object_names(const Scene& scene, const std::vector<std::uint32_t>& parts) {
  std::set<std::uint32_t> objects;
  for (const std::uint32_t part : parts) objects.insert(scene.parts[part].object);
  std::vector<std::string> names;
  names.reserve(objects.size());
  for (const std::uint32_t object : objects) names.push_back(get_object_name(scene, object));
  return names;
}

ModelJob plan_model(const BakeJob& job, bool single_image, const std::shared_ptr<InputFiles>& inputs,
                    ModelReport& report) {
  Stopwatch stopwatch;
  ModelJob model_job = {open_model(report.model, job.settings, inputs), inputs};
  OpenModel& model = model_job.model;
  if (model.has_shader_layout && (job.unwrap || !job.export_to.empty()))
    throw InputError("--export and --unwrap are not supported with a vertex shader that draws to UVs of its own.");
  const bool needs_normals = !job.export_to.empty() || model.options.stitch.value_or(false);
  if (needs_normals && !model.normals) model.normals = generate_normals(model.scene, job.settings.normals);
  report.times.add("load", stopwatch.measure_lap());
  if (!job.over.empty() && !model.packs.empty())
    throw InputError("--over cannot blend the packed image {}. Omit --pack and --preset.", model.packs[0]->map.name);
  // A placeholder: the image paths depend on the pages, which are not planned yet.
  if (!job.over.empty()) model.options.over.earlier = [](const Page&, const Map&) { return Image(); };
  add_relief_map(job, model);
  add_dependent_light_maps(job, model);
  if (select_vertex_lit_parts(job, model_job)) model_job.passes = plan_or_unwrap(job, model, report);
  const std::string normals_suffix = resolve_uncut_edges(job, model_job);
  if (is_blending_selection(job)) check_selection_uv_set(job, model_job);
  if (!job.export_to.empty()) clamp_unit_square_pages(model_job);
  if (job.over.empty()) pack_occlusion_into_orm(model_job);
  check_export_lights(job, model_job);
  check_texture_files(job, model_job);

  const Atlas no_atlas;
  const Atlas& atlas = model_job.passes.empty() ? no_atlas : model_job.passes[0].plan.atlas;
  report.triangles = model.scene.mesh.triangles.size();
  report.uv_set = atlas.uv_set;
  report.split = atlas.split;
  report.normal_source = model.normals.value_or(NormalSource());
  report.normals = describe_normals(report.normal_source) + normals_suffix;
  std::vector<OutputReport>& outputs = report.outputs;
  list_outputs(job, model_job, report.model.stem().string(), outputs);
  if (single_image && outputs.size() > 1) {
    throw InputError("{}: the bake produces {} images ({}, {}...), but -o {} is one. Pass a directory{}.",
                     model.scene.name, outputs.size(), outputs[0].path.filename().string(),
                     outputs[1].path.filename().string(), job.output.string(),
                     atlas.sets.size() > 1           ? ", or use --only or --split none"
                     : model.options.maps.size() > 1 ? ", or choose one with --map"
                                                     : "");
  }
  if (!job.over.empty()) model_job.base_images = find_base_images(job.over, model.scene, outputs);
  for (const fs::path& file : model_job.base_images) inputs->declare_file(file);
  if (single_image && !outputs.empty()) outputs[0].path = job.output;
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const OutputSource& source = model_job.sources[k];
    set_output_storage(model_job.passes[source.pass].options.maps[source.map], source.format, job.settings, outputs[k]);
  }
  return model_job;
}

}  // namespace texkiln
