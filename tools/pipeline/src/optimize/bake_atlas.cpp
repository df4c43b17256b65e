#include "optimize/bake_atlas.h"

#include <deque>

#include "base/assertion.h"
#include "base/text.h"
#include "runtime/channel_math.h"
#include "texkiln/bake.h"
#include "texkiln/dilate.h"
#include "texkiln/image_file.h"
#include "texkiln/unwrap.h"

namespace texkiln {
namespace {

/// The map is valid only for `scene`.
Map make_layer_map(const exporter::LayerMap& layer, const Scene& scene) {
  const bool is_color = layer.channel < 0;
  const auto get_value = [&layer, &scene](const Material& material) -> const exporter::LayerValue& {
    return layer.values.at(&material - scene.materials.data());
  };
  const auto shade = [get_value, is_color, channel = layer.channel](ShadingBatch& batch, Depth /*depth*/) {
    const auto& [factor, texture, minimum] = get_value(batch.get_material());
    const auto shade_channel = [&](int source, float scale) {
      return texture
                 ? scale_and_offset(batch, batch.sample_texture({*texture, is_color})[source], scale - minimum, minimum)
                 : make_constant_channel(batch, scale);
    };
    if (is_color) return Channels{shade_channel(0, factor.x), shade_channel(1, factor.y), shade_channel(2, factor.z)};
    const float* const values = shade_channel(channel, factor.x);
    return Channels{values, values, values, values};
  };
  const auto list_textures = [get_value, is_color](const Material& material) {
    const std::optional<TextureRef>& texture = get_value(material).texture;
    return texture ? std::vector<TextureUse>{{*texture, is_color}} : std::vector<TextureUse>();
  };
  return {.name = layer.name,
          .channels = is_color             ? 3
                      : layer.channel == 3 ? 4
                                           : 1,
          .kind = is_color ? MapKind::kColor : MapKind::kData,
          .shade = shade,
          .textures = list_textures};
}

}  // namespace

exporter::MergeBake bake_merged_atlas(const OptimizeJob& job, exporter::MergeSource source, OptimizedModel& report) {
  Stopwatch stopwatch;
  exporter::MergeBake result;
  BakeOptions options = {.size = job.size, .margin = kFullMargin, .samples = job.samples};
  const std::size_t source_count = report.source_triangle_count = source.scene.mesh.triangles.size();
  const std::size_t target_count = std::min(job.triangle_count.value_or(source_count),
                                            static_cast<std::size_t>(std::ceil(job.triangle_fraction * source_count)));
  if (target_count < source_count)
    static_cast<exporter::DerivedScene&>(result) = exporter::simplify_scene(source.scene, target_count);
  if (result.scene.parts.empty() || result.scene.mesh.triangles.size() == source_count) {
    result = {{std::move(source.scene)}};
  } else {
    options.high = {.scene = std::make_shared<Scene>(std::move(source.scene)), .min_samples = 1, .is_source = true};
  }
  Scene& scene = result.scene;
  report.triangle_count = scene.mesh.triangles.size();
  if (report.triangle_count > target_count) {
    report.warnings.push_back(format_text("{}: has {} triangles instead of {}, since fewer would lose its shape.",
                                          scene.name, report.triangle_count, target_count));
  }
  report.times.add("simplify", stopwatch.measure_lap());

  const Scene& shaded_scene = options.high.scene ? *options.high.scene : scene;
  const bool has_transparency = std::ranges::any_of(shaded_scene.parts, [&](const Submesh& part) {
    return shaded_scene.materials[part.material].alpha_mode != AlphaMode::kOpaque;
  });
  std::deque<Map> layer_maps;
  for (const std::string& name : source.maps)
    options.maps.push_back({&find_map(name), get_default_depth(find_map(name), shaded_scene)});
  for (const exporter::LayerMap& layer : source.layers)
    options.maps.push_back({&layer_maps.emplace_back(make_layer_map(layer, shaded_scene))});
  if (options.maps.empty()) return result;

  // An animation may expose the faces that are hidden at rest.
  UnwrapOptions unwrapping = {.size = job.size, .keeps_islands = true, .max_auto_gutter = 16};
  if (source.is_animated) unwrapping.hidden_scale = 1;
  const Unwrapped unwrapped = unwrap(scene, unwrapping, job.compute);
  unwrapped.select(options.atlas);
  report.warnings.append_range(unwrapped.warnings);
  result.uv_set = unwrapped.uv_set;
  report.times.add("unwrap", stopwatch.measure_lap());

  const std::vector<BakedPage> pages = bake(scene, options, job.compute);
  TEXKILN_ASSERT(pages.size() == 1);
  report.times.add("bake", stopwatch.measure_lap());
  std::vector<std::string> files(options.maps.size());
  parallel_for_each(files.size(), [&](std::size_t index) {
    const MapRequest& request = options.maps[index];
    const BakedMap& baked = pages[0].maps[index];
    const bool is_float = !is_integer(request.depth);
    const EncodeOptions encoding = {.format = is_float ? FileFormat::kExr : FileFormat::kPng,
                                    .srgb = request.map->kind == MapKind::kColor && !is_float};
    std::string& bytes = files[index] = encode_image(baked.image, encoding, job.compute);
    const MapSemantic semantic = request.map->semantic;
    const bool needs_alpha = semantic == MapSemantic::kBaseColor ? has_transparency : request.map->channels == 4;
    if (!job.is_lossless && !needs_alpha && semantic != MapSemantic::kNormal && semantic != MapSemantic::kEmissive) {
      std::string jpeg = encode_image(baked.image, {FileFormat::kJpeg, encoding.srgb}, job.compute);
      if (2 * jpeg.size() < bytes.size()) bytes = std::move(jpeg);
    }
  });
  for (auto&& [request, bytes] : std::views::zip(options.maps, files)) {
    result.images[request.map->name] = std::move(bytes);
    report.maps.push_back(request.map->name);
  }
  if (result.images.contains("normal")) result.tangents = compute_corner_tangents(scene, result.uv_set);
  report.times.add("encode", stopwatch.measure_lap());
  return result;
}

}  // namespace texkiln
