#include "option_groups.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

OptionGroup make_file_options(BakeRequest& request) {
  BakeJob& job = request.job;
  Option format = make_choice("--format", "Default: EXR for high-dynamic-range maps, else PNG.", job.settings.format,
                              {{"png", FileFormat::kPng},
                               {"exr", FileFormat::kExr},
                               {"tiff", FileFormat::kTiff},
                               {"tga", FileFormat::kTga},
                               {"ktx2", FileFormat::kKtx2},
                               {"dds", FileFormat::kDds},
                               {"webp", FileFormat::kWebp},
                               {"jpeg", FileFormat::kJpeg},
                               {"npy", FileFormat::kNpy}},
                              kMergeOverride);
  format.parse_value = [&job](const std::string& text) {  // Also accepts file extensions, in any case.
    job.settings.format = parse_file_format(to_lower_case(text));
    if (!job.settings.format) throw_expected("png, exr, tiff, tga, ktx2, dds, webp, jpeg or npy");
  };
  const auto parse_probe = [&request](const std::string& text) {
    const std::vector<int> coordinates = parse_numbers<int>(text, {2}, "a column and a row, such as 512,40");
    request.probe = {coordinates[0], coordinates[1]};
  };
  return {"Files",
          {make_path("MODEL", "MODEL",
                     "OBJ, glTF, GLB, FBX, Collada, PLY or STL files. Without one, --shader bakes a unit square.",
                     job.models),
           make_path("-o,--output", "DIR|NAME.EXT",
                     "A directory, for MODEL[_SET]_MAP[.UDIM].EXT; or the name of the only image; - is stdout.",
                     job.output, {.affects_output = false, .applies_to_shards = false, .applies_to_merge = true}),
           format,
           {"--probe", "X,Y", "Print the shader's inputs and outputs at one texel, and write no file.",
            ValueKind::kNumberList, parse_probe}}};
}

Option make_compression_option(std::optional<BlockFormat>& compression) {
  Keywords<BlockFormat> keywords;
  for (const BlockFormat format : list_block_formats()) keywords.emplace_back(name(format), format);
  Option option = make_choice(
      "--compress",
      "For KTX2 and DDS: none, bc1, bc3, bc4, bc5, bc6h, bc7, or astc4x4 to astc12x12. IDs and masks stay exact.\n"
      "Default: auto, which chooses BC4, BC5, BC6H or BC7 by map.",
      compression, keywords, kMergeOverride);
  option.placeholder = "auto|FORMAT";
  return add_keyword(std::move(option), "auto", compression, std::nullopt);
}

/// Must precede the group of --map: --pack and --preset remove the default map, but not those that --map adds.
OptionGroup make_texture_options(BakeJob& job) {
  BakeSettings& settings = job.settings;
  Option pack = make_assignment_option(
      "--pack", "NAME=MAP[.CHANNEL],...",
      "An image of up to four channels of maps, as in orm=ao,roughness,metallic or mask=normal.rg,0,1-roughness.\n"
      "May be repeated.",
      [&settings](const ShaderBindings::Text& assignment) {
        const auto& [name, sources] = assignment;
        settings.packs.push_back({name, split_string(sources, ",")});
      });
  Option preset = make_choice(
      "--preset",
      "An engine's channel packing, normal map convention and file names. Without --map, the whole material.",
      job.preset,
      {{"gltf", Preset::kGltf}, {"unity", Preset::kUnity}, {"unreal", Preset::kUnreal}, {"godot", Preset::kGodot}});
  for (Option* option : {&pack, &preset}) option->add_side_effect([&settings] { settings.maps.clear(); });
  return {"Textures for engines",
          {make_compression_option(settings.compression), pack, preset,
           make_text("--name", "TEMPLATE", "File names, without the extension. Default: {model}_{set}_{map}.{udim}.",
                     job.name_template, kMergeOverride)}};
}

OptionGroup make_postprocess_options(BakeJob& job) {
  BakeOptions& bake = job.settings.bake;
  return {
      "Finishing",
      {make_path("--over", "FILE|DIR",
                 "Blend onto an earlier bake: one image, or a directory with images of the same names.", job.over),
       make_choice("--blend", "How --over blends. Default: {}.", bake.over.blend,
                   {{"alpha", Blend::kAlpha}, {"add", Blend::kAdd}, {"multiply", Blend::kMultiply}}),
       make_flag("--stitch",
                 "Match bilinear samples across UV seams, in every map that supports it. Default: ao and light.",
                 bake.stitch),
       make_flag("--no-stitch", "Disable seam stitching.", bake.stitch, {}, false),
       make_flag("--mips", "Also write mip levels: within an EXR, TIFF, KTX2 or DDS, else as NAME.mip1.EXT and so on.",
                 bake.mips)}};
}

OptionGroup make_engine_options(BakeJob& job) {
  return {
      "Light for engines",
      {make_flag("--directional", "Also bake light-direction, with which a shader relights normal maps.",
                 job.directional),
       make_choice(
           "--encoding",
           "Of light. linear: unencoded. rgbm: RGB * A * 8. rgbe: a shared exponent. unity, playcanvas: their RGBM.\n"
           "monogame: 0.5 * sRGB(light), for DualTextureEffect. dual: that, with ao in A. Default: {}.",
           job.settings.light_encoding, list_light_encodings()),
       make_text("--vertex-light", "GLOB", "Objects that the export lights by vertex, without texels. May be repeated.",
                 job.vertex_light),
       make_path("--manifest", "FILE.json", "List which image goes on which object, and the mode of each light.",
                 job.manifest, {.affects_output = false, .applies_to_shards = false, .applies_to_merge = true})}};
}

OptionGroup make_probe_options(ProbeOptions& probes) {
  const auto add_point = [&probes](const std::string& text) {
    const std::vector<double> values = parse_numbers<double>(text, {3}, "X,Y,Z, such as 0,1.5,-4");
    probes.points.push_back({values[0], values[1], values[2]});
  };
  const auto parse_grid = [&probes](const std::string& text) {
    probes.has_grid = true;
    if (text == "auto") return;
    const std::vector<int> counts = parse_numbers<int>(text, {3}, "auto, or three counts such as 8,3,8");
    probes.grid_counts = {counts[0], counts[1], counts[2]};
  };
  return {"Probes",
          {{"--at", "X,Y,Z", "A probe at this point. May be repeated.", ValueKind::kNumberList, add_point, kRepeatable},
           {"--grid",
            "auto|NX,NY,NZ",
            "Probes in the cells of the scene's bounds. auto: about 512. Default: auto, unless there is --at.",
            ValueKind::kNumberList,
            parse_grid,
            {},
            {"auto"}},
           make_number("--cube", "SIZE", "Also a prefiltered reflection cube map of this side at each --at.",
                       probes.cube_size)}};
}

OptionGroup make_export_options(BakeJob& job) {
  return {
      "Export",
      {// Exporting affects the texels, but the path does not.
       make_path(
           "--export", "FILE.glb|FILE.gltf|DIR",
           "Write the model with the baked maps in its materials. Missing or invalid UVs are unwrapped. -o is then\n"
           "optional. A directory gets MODEL.glb for each model.",
           job.export_to, {.stores_value = false, .applies_to_merge = true}),
       make_flag("--unlit", "Multiply the light into unlit materials. Default: a lightmap, in TEXKILN_lighting.",
                 job.exporting.unlit),
       make_copy_outside_images_option(job.exporting.copy_outside_images)}};
}

ShardNumber parse_shard_number(const std::string& text) {
  const std::string expected = format_text("I/N, with N from 1 to {} and I from 0 to N", kMaxShards);
  const std::vector<std::string> numbers = split_string(text, "/");
  const int index = parse_number<int>(numbers.front(), expected), count = parse_number<int>(numbers.back(), expected);
  if (numbers.size() != 2 || count < 1 || count > kMaxShards || index < 0 || index > count) throw_expected(expected);
  return {index == 0 ? count : index, count};
}

Option make_slurm_option(int& task_count) {
  const auto parse_task_count = [&task_count](const std::string& text) {
    const std::string expected = format_text("a number from 1 to {}", kMaxShards);
    task_count = parse_number<int>(text, expected);
    if (task_count < 1 || task_count > kMaxShards) throw_expected(expected);
  };
  return {"--slurm",
          "N",
          "Submit N shards and their merge to Slurm.",
          ValueKind::kInteger,
          parse_task_count,
          {.affects_output = false, .applies_to_shards = false}};
}

OptionGroup make_pipeline_options(BakeJob& job) {
  return {
      "Pipelines",
      {make_flag("--incremental", "Skip outputs whose input files, options and version are unchanged.", job.incremental,
                 kNoOutputEffect),
       make_flag("--dry-run", "Check the job and list on stdout what it would write.", job.dry_run, kNoOutputEffect),
       make_flag("--strict", "Treat warnings as errors, and write no file for that model.", job.strict,
                 kExecutionControl),
       {"--shard", "I/N", "Bake shard I of N into the directory -o, for `texkiln merge`. 0/N equals N/N.",
        ValueKind::kText, [&job](const std::string& text) { job.shard = parse_shard_number(text); }, kNoOutputEffect},
       make_text("--job", "NAME",
                 "The label of the shards. `texkiln merge --job NAME` selects only those with this label.", job.job_id,
                 kExecutionControl)}};
}

/// Applies the stored options of `sharded`, and then the overrides of `request`, to the `job` that `options` is bound
/// to.
void restore_options(const ShardedJob& sharded, const MergeRequest& request, const OptionSet& options, BakeJob& job) {
  // Filtered again, so that an untrusted shard cannot set output paths.
  job.given = options.filter_stored_options(sharded.options);
  const auto get_declaration = [&](const GivenOption& option) -> const Option& {
    return options.get_option(option.name);
  };
  const auto model = std::ranges::find_if(job.given, &Option::is_positional, get_declaration);
  if (model == job.given.end()) throw InputError(request.directory.string() + ": the shards specify no model.");
  std::error_code ignored;
  const bool needs_rebase = std::filesystem::exists(sharded.working_directory / model->value, ignored) &&
                            !std::filesystem::equivalent(sharded.working_directory, ".", ignored);
  bool is_exported = false;
  for (const GivenOption& stored : job.given) {
    const Option& option = get_declaration(stored);
    option.set_value(needs_rebase ? option.resolve_path(sharded.working_directory, stored.value) : stored.value);
    is_exported |= !option.traits.stores_value;
  }
  for (const GivenOption& option : request.overrides.options) get_declaration(option).set_value(option.value);
  if (is_exported == job.export_to.empty()) {
    throw InputError("--export can change the UVs, so give it to both the shards and the merge, or to neither.");
  }
  job.merge_from = request.directory;
}

}  // namespace

OptionSet declare_options(BakeRequest& request) {
  BakeJob& job = request.job;
  BakeSettings& settings = job.settings;
  OptionGroup pipeline = make_pipeline_options(job);
  pipeline.options.push_back(make_slurm_option(request.slurm_task_count));
  return {{make_file_options(request), make_texture_options(job), make_map_options(settings),
           make_coverage_options(settings.bake, [&job] { job.keeps_margin = true; }),
           make_layout_options(settings.bake.atlas, &settings.bake.overlap), make_ray_options(settings),
           make_light_options(settings), make_engine_options(job), make_high_poly_options(settings),
           make_postprocess_options(job), make_unwrap_options(job.unwrap, job.unwrapping), make_export_options(job),
           pipeline, make_backend_options(settings.backend), make_compute_options(settings.compute)},
          [&request](const OptionSet& options, const std::vector<GivenOption>& applied) {
            request.options = applied;
            request.job.given = options.filter_stored_options(applied);
          }};
}

OptionSet declare_options(ProbesJob& job) {
  BakeJob& bake = job.bake;
  const OptionGroup files = {
      "Files",
      {make_path("MODEL", "MODEL", "An OBJ, glTF, GLB, FBX, Collada, PLY or STL file.", bake.models, kRequired),
       make_path("-o,--output", "FILE.json", "Cube maps are written beside it.", bake.output, kRequiredDestination)}};
  OptionGroup rays = make_ray_options(bake.settings);
  std::erase_if(rays.options, [](const Option& option) {
    return std::ranges::contains(std::array{"--denoise", "--no-denoise", "--distance", "--curvature-radius"},
                                 option.names);
  });
  rays.options[0].help = "Towards each of the six axes of a probe, and per texel of a cube map. Default: 256 and 64.";
  return {{files, make_probe_options(job.probes), rays, make_light_options(bake.settings), make_pipeline_options(bake),
           make_compute_options(bake.settings.compute)},
          [&bake](const OptionSet& options, const std::vector<GivenOption>& applied) {
            bake.given = options.filter_stored_options(applied);
          }};
}

OptionSet declare_options(MergeRequest& request) {
  OptionGroup group = {
      "Options",
      {make_path("DIR", "DIR", "The directory that `texkiln bake --shard` wrote to.", request.directory, kRequired)}};
  const OptionSet bake = declare_options(request.overrides);
  for (const Option& option : bake.list_options()) {
    if (option.traits.applies_to_merge) group.options.push_back(option);
  }
  return {{group}, [&request](const OptionSet& options, const std::vector<GivenOption>& applied) {
            for (const GivenOption& option : applied) {
              if (options.get_option(option.name).traits.applies_to_merge) request.overrides.options.push_back(option);
            }
          }};
}

std::variant<BakeJob, ProbesJob> restore_sharded_job(const MergeRequest& request) {
  const ShardedJob sharded = read_sharded_job(request.directory, request.overrides.job.job_id);
  if (sharded.is_probes) {
    ProbesJob job;
    restore_options(sharded, request, declare_options(job), job.bake);
    return job;
  }
  BakeRequest restored;
  restore_options(sharded, request, declare_options(restored), restored.job);
  return restored.job;
}

}  // namespace texkiln
