#include "texkiln/judge.h"

#include <cmath>

#include "base/enum_names.h"
#include "binding/resolved_bindings.h"
#include "infer_driver.h"
#include "material/material_maps.h"
#include "runtime/channel_math.h"
#include "texkiln/error.h"
#include "view/view_shader.h"
#include "view_draw_list.h"

namespace texkiln {
namespace {

using conformance::ImageCheck;

void check_sizes(std::span<const Exhibit> inputs, Size size) {
  for (const Exhibit& input : inputs) {
    if (input.image->size() == size) continue;
    throw InputError("the image is {}x{}, but the expected size is {}x{}.", input.image->width(), input.image->height(),
                     size.width, size.height);
  }
}

[[noreturn]] void throw_unbounded_error(std::string_view description) {
  throw InputError(
      "{} is not produced by rasterization alone, so it has no error bound. Compare it with a bake using "
      "`texkiln diff`.",
      description);
}

const ResolvedBindings* get_bindings(const Map* map) {
  return map != nullptr && map->shader_output ? map->shader_output->bindings : nullptr;
}

ImageCheck make_image_check(const Exhibit& input) {
  if (input.holds != Holds::kValues) return {input, {MapKind::kId, 1}};
  const Map& map = *input.map;
  const auto shade = [&map, depth = input.image->format().depth](ShadingBatch& batch) {
    return map.shade(batch, depth);
  };
  return {input,
          {map.kind, map.channels, shade, map.textures, get_bindings(&map)},
          &map == &find_map("triangle-id") && input.image->format().depth == Depth::kFloat};
}

/// Returns 1 for each sample that `map` fills, and -1 for the others.
const float* compute_fill_signs(ShadingBatch& batch, const Map& map, Depth depth) {
  const BlockList& filled = batch.run_kernel(map, depth).filled;
  float* const out = batch.allocate_channel();
  for (int k = 0; k < filled.get_value_count(); ++k)
    out[k] = (filled.lanes[k / kBlockTexels] >> k % kBlockTexels & 1) != 0 ? 1 : -1;
  return out;
}

conformance::Kernel make_atlas_discard_kernel(const Exhibit& input) {
  const auto shade = [input](ShadingBatch& batch) {
    return Channels{compute_fill_signs(batch, *input.map, input.image->format().depth)};
  };
  return {MapKind::kMask, 1, shade, input.map->textures, get_bindings(input.map)};
}

conformance::Kernel make_view_discard_kernel(const ViewOptions& options) {
  const auto shade = [&options](ShadingBatch& batch) {
    const std::optional<float> cutoff = alpha_cutoff(batch.get_material(), options);
    const float* const alpha_margin =
        cutoff ? scale_and_offset(batch, shade_base_color(batch, Depth::kFloat)[3], 1, -*cutoff)
               : make_constant_channel(batch, 1);
    if (!may_discard(options)) return Channels{alpha_margin};
    float* const min_margin = batch.allocate_channel();
    std::transform(alpha_margin, alpha_margin + batch.get_blocks().get_value_count(),
                   compute_fill_signs(batch, *options.map, options.depth), min_margin,
                   [](float a, float b) { return std::min(a, b); });
    return Channels{min_margin};
  };
  const auto textures = [&options](const Material& material) {
    return alpha_cutoff(material, options) ? get_base_color_textures(material) : std::vector<TextureUse>();
  };
  return {MapKind::kMask, 1, shade, textures, may_discard(options) ? get_bindings(options.map) : nullptr};
}

std::vector<const Map*> collect_verifiable_maps(std::span<const Exhibit> inputs) {
  std::vector<const Map*> maps;
  for (const Exhibit& input : inputs) {
    if (input.map == nullptr) continue;
    check_judgeable(*input.map);
    maps.push_back(input.map);
  }
  return maps;
}

/// Returns how many layers of a sample can affect `inputs`, or nullopt for all.
std::optional<int> get_visible_layer_count(const BakeOptions& options, std::span<const Exhibit> inputs, bool discards) {
  if (options.overlap == Overlap::kMean) return std::nullopt;
  if (inputs.size() != 1 || inputs[0].holds != Holds::kHits) return discards ? kDiscardLayerCount : kOpaqueLayerCount;
  return inputs[0].image->format().depth == Depth::kUint8 ? std::optional(255) : std::nullopt;
}

}  // namespace

std::string_view name(Origin origin) {
  return find_enum_name(origin, {{Origin::kTopLeft, "top-left"}, {Origin::kBottomLeft, "bottom-left"}});
}

std::string_view name(SnapRule rule) {
  using enum SnapRule;
  return find_enum_name(rule, {{kAny, "any"}, {kNearest, "nearest"}, {kDown, "down"}});
}

std::string_view name(TieRule rule) {
  using enum TieRule;
  return find_enum_name(rule, {{kAny, "any"},
                               {kTopLeft, "top-left"},
                               {kBottomLeft, "bottom-left"},
                               {kTopRight, "top-right"},
                               {kBottomRight, "bottom-right"}});
}

std::string_view name(Mark mark) {
  using enum Mark;
  return find_enum_name(mark, {{kRight, "right"},
                               {kMissing, "missing"},
                               {kExtra, "extra"},
                               {kWrongValue, "wrong value"},
                               {kWrongMargin, "wrong margin"},
                               {kDoubleHit, "double hit"}});
}

std::string_view name(Holds holds) {
  using enum Holds;
  return find_enum_name(holds, {{kValues, "values"}, {kHits, "hits"}, {kSampleMask, "sample-mask"}, {kDepth, "depth"}});
}

void check_driver_model(const DriverModel& driver) {
  const auto check_range = [](std::string_view option, double value, double min_value, double max_value) {
    if (std::isnan(value) || value < min_value || value > max_value)
      throw InputError("{} must be from {} to {}.", option, min_value, max_value);
  };
  check_range("--subpixel-bits", driver.subpixel_bits, 1, kMaxSubpixelBits);
  check_range("--subtexel-bits", driver.subtexel_bits, 1, kMaxSubpixelBits);
  check_range("--anisotropy", driver.max_anisotropy, 1, kMaxAnisotropy);
  check_range("--overestimate", driver.overestimate, 0, 1);
  check_range("--tolerance", driver.tolerance, 0, 1);
}

void check_judgeable(const Map& map) {
  if (!is_judgeable(map)) throw_unbounded_error(map.name);
}

double Finding::error() const {
  return std::isnan(value) ? std::numeric_limits<double>::infinity() : std::abs(value - expected);
}

Image three_way_mask(const Ruling& ruling) {
  Image mask(ruling.size, {1, Depth::kUint8});
  auto duty = ruling.duties.begin();
  for (int y = 0; y < mask.height(); ++y) {
    for (std::uint8_t& value : std::span(mask.row<std::uint8_t>(y), mask.width())) {
      value = *duty == Duty::kEmpty ? 0 : *duty == Duty::kFree ? 128 : 255;
      ++duty;
    }
  }
  return mask;
}

struct Judge::State {
  DriverModel driver;
  Compute compute;
  SceneCache resources;

  State(const Scene& scene, const DriverModel& model, Compute compute_options)
      : driver(model), compute(std::move(compute_options)), resources(scene, compute.simd) {}
};

Judge::Judge(const Scene& scene, const DriverModel& driver, Compute compute)
    : state_(std::make_unique<State>(scene, driver, std::move(compute))) {
  check_driver_model(driver);
}

Judge::~Judge() = default;

Ruling Judge::judge(const BakeOptions& options, const BakePlan& plan, const Page& page,
                    std::span<const Exhibit> exhibits, const Image* coverage_mask) {
  check_sizes(exhibits, page.canvas.size);
  if (options.high.scene) throw_unbounded_error("a projection from --high");
  const TextureSet& set = plan.atlas.sets[page.set];
  SceneCache& resources = state_->resources;
  std::vector<ImageCheck> checks;
  for (const Exhibit& input : exhibits) checks.push_back(make_image_check(input));
  Ruling result;
  run_in_task_arena(state_->compute, [&] {
    resources.directx_normals = options.directx_normals;
    prepare_maps(collect_verifiable_maps(exhibits), {resources, set.parts, set.uv_set, options, state_->compute});
    const bool discards = exhibits.size() == 1 && exhibits[0].map != nullptr && exhibits[0].map->has_own_mask();
    const auto make_draw_list = [&](const DriverModel& driver) {
      conformance::DrawList draw_list =
          conformance::build_atlas_draw_list(resources.scene, set, page.canvas, options, driver,
                                             get_visible_layer_count(options, exhibits, discards), state_->compute);
      if (discards) draw_list.enable_discard();
      draw_list.build_grid(state_->compute);
      return draw_list;
    };
    const auto make_setup = [&](const conformance::DrawList& draw_list) {
      conformance::DrawSetup setup = {
          resources,      draw_list,          options.coverage,  options.samples, options.overlap == Overlap::kMean,
          options.margin, page.canvas.repeat, options.background};
      if (discards) setup.discard_kernel = make_atlas_discard_kernel(exhibits[0]);
      return setup;
    };
    result =
        conformance::verify_draw({make_draw_list, make_setup}, state_->driver, checks, coverage_mask, state_->compute);
  });
  return result;
}

Ruling Judge::judge(const ViewOptions& options, const ViewPlan& plan, const Exhibit& exhibit) {
  check_sizes({&exhibit, 1}, options.size);
  if (options.map != nullptr) check_judgeable(*options.map);
  SceneCache& resources = state_->resources;
  Ruling result;
  run_in_task_arena(state_->compute, [&] {
    resources.directx_normals = options.look.directx_normals;
    const ViewShader shader(resources, options, plan, state_->compute);
    const auto make_draw_list = [&](const DriverModel& driver) {
      conformance::DrawList draw_list = conformance::build_view_draw_list(resources.scene, options, plan, driver);
      if (may_discard(options)) draw_list.enable_discard();
      draw_list.build_grid(state_->compute);
      return draw_list;
    };
    const ImageCheck check = exhibit.holds != Holds::kValues || exhibit.map != nullptr
                                 ? make_image_check(exhibit)
                                 : ImageCheck{exhibit,
                                              {options.kind(), options.format().channels,
                                               [&](ShadingBatch& batch) { return shader.shade_batch(batch); },
                                               [&](const Material& material) { return shader.list_textures(material); },
                                               get_bindings(options.map)}};
    const auto make_setup = [&](const conformance::DrawList& draw_list) {
      conformance::DrawSetup setup = {.scene_cache = resources,
                                      .draw_list = draw_list,
                                      .background = options.background,
                                      .discard_kernel = make_view_discard_kernel(options)};
      if (check.is_averaged()) setup.samples = options.samples;
      if (options.mixes_background()) setup.empty_sample = options.shaded_background();
      return setup;
    };
    result =
        conformance::verify_draw({make_draw_list, make_setup}, state_->driver, {&check, 1}, nullptr, state_->compute);
  });
  return result;
}

}  // namespace texkiln
