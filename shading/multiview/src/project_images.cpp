#include "texkiln/project_images.h"

#include "exposure.h"
#include "runtime/check_inputs.h"
#include "runtime/shading_batch.h"
#include "surface_fill.h"
#include "texkiln/bake.h"
#include "texkiln/view.h"

namespace texkiln {
namespace {

using namespace multiview;

constexpr int kMaxSharpness = 16;
constexpr std::size_t kExposurePointCount = 1 << 15;
/// Views beyond this are decoded again for blending, so memory does not grow with their number.
constexpr std::size_t kMaxCachedBytes = std::size_t{1} << 30;

void check_projection(std::span<const SourceView> views, const ProjectionOptions& options) {
  if (views.empty()) throw InputError("there are no images to project.");
  if (!(options.max_angle >= 1 && options.max_angle <= 90))
    throw InputError("--max-angle must be from 1 to 90 degrees.");
  if (options.sharpness < 0 || options.sharpness > kMaxSharpness)
    throw InputError("--sharpness must be from 0 to {}.", kMaxSharpness);
  if (options.bake.overlap == Overlap::kMean) throw InputError("--overlap must be stop or last.");
  BakeOptions bake_options = options.bake;
  bake_options.maps = {{&find_map("mask")}};
  check_options(bake_options);
}

class Projector {
 public:
  Projector(const Scene& scene, std::span<const SourceView> views, const ProjectionOptions& options,
            const Compute& compute)
      : views_(views),
        options_(options),
        compute_(compute),
        surface_(scene, rasterize_surface_page(scene, options.bake.atlas, options.bake.size, Coverage::kConservative,
                                               options.bake.overlap == Overlap::kLast, compute)),
        samplers_(views.size()),
        depth_(options.depth) {
    check_map(scene, {&find_map("world-normal")}, surface_.page.set.parts);
    result_.views.resize(views.size());
  }

  ProjectedTexture project_views() && {
    if (options_.levels_exposure && views_.size() > 1) level_exposure();
    blend_views();
    report_coverage();
    if (options_.fills_unseen && result_.seen_count < result_.covered_count) {
      report_progress("filling", 0);
      fill_unseen_points(surface_, is_seen_, colors_, compute_);
    }
    encode_texture();
    return std::move(result_);
  }

 private:
  void report_progress(std::string_view stage, std::size_t finished_view_count) const {
    if (compute_.progress) compute_.progress(stage, static_cast<double>(finished_view_count) / views_.size());
  }

  const ViewSampler& load_sampler(std::size_t view) {
    try {
      if (!samplers_[view]) samplers_[view] = std::make_unique<ViewSampler>(surface_, views_[view], options_, compute_);
    } catch (const InputError& error) {
      const std::string& name = views_[view].image.name;
      if (std::string_view(error.what()).starts_with(name)) throw;
      throw InputError("{}: {}", name, error.what());
    }
    if (!depth_) depth_ = samplers_[view]->get_image().get_stored_depth();
    return *samplers_[view];
  }

  void level_exposure() {
    // Odd, so that it does not select the same lane of each block.
    const std::size_t stride = (surface_.get_point_count() / kExposurePointCount) | 1;
    std::vector<std::vector<Observation>> observations(views_.size());
    std::size_t byte_count = 0;
    for (std::size_t view = 0; view < views_.size(); ++view) {
      report_progress("levelling", view);
      const ViewSampler& sampler = load_sampler(view);
      observations[view].resize(surface_.get_point_count() / stride + 1);
      sampler.observe_points(
          stride, [&](std::size_t k, const Observation& observation) { observations[view][k] = observation; });
      byte_count += sampler.get_byte_count();
      if (byte_count > kMaxCachedBytes) samplers_[view].reset();
    }
    const std::vector<Vec3> gains = solve_exposure_gains(observations, compute_);
    for (std::size_t view = 0; view < views_.size(); ++view) result_.views[view].gain = gains[view];
  }

  void blend_views() {
    // `colors_` is a running mean, so that only the weights need the range of a double.
    std::vector<double> weight_sums(surface_.get_point_count());
    colors_.resize(weight_sums.size());
    is_seen_.resize(weight_sums.size());
    std::vector<std::uint8_t> is_seen_by_view(weight_sums.size());
    for (std::size_t view = 0; view < views_.size(); ++view) {
      report_progress("projecting", view);
      std::ranges::fill(is_seen_by_view, 0);
      const Vec3 gain = result_.views[view].gain;
      load_sampler(view).observe_points(1, [&](std::size_t point, const Observation& observation) {
        double weight = 1;
        for (int k = 0; k < options_.sharpness; ++k) weight *= observation.quality;
        weight = std::clamp(weight, 1e-300, 1e300);
        weight_sums[point] += weight;
        colors_[point] += (observation.color * gain - colors_[point]) * static_cast<float>(weight / weight_sums[point]);
        is_seen_[point] = is_seen_by_view[point] = 1;
      });
      result_.views[view].seen_count = std::ranges::count(is_seen_by_view, 1);
      samplers_[view].reset();
    }
  }

  void report_coverage() {
    result_.covered_count = std::ssize(is_seen_);
    result_.seen_count = std::ranges::count(is_seen_, 1);
    if (result_.seen_count == 0) {
      throw InputError(surface_.scene.name +
                       ": no image sees the model. Check that the cameras are in the model's coordinates, and that "
                       "their matrices are not transposed or inverted.");
    }
    for (const auto& [view, contribution] : std::views::zip(views_, result_.views)) {
      if (contribution.seen_count == 0)
        result_.warnings.push_back(view.image.name + ": sees no texel of the model. Check its camera.");
    }
  }

  /// Returns `shade(point)` in the lanes of `batch` that have a point, and 0 in the others.
  template <typename Shade>
  Channels shade_points(ShadingBatch& batch, const Shade& shade) const {
    const std::array channels = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
    for (int lane = 0; lane < batch.get_blocks().get_value_count(); ++lane) {
      const Texel texel = batch.get_texel(lane);
      const std::uint32_t point = surface_.find_point(texel.x, texel.y);
      const Vec3 value = point == kNoPoint ? Vec3{} : shade(point);
      for (int k = 0; k < 3; ++k) channels[k][lane] = value.*kAxes<Vec3>[k];
    }
    return {channels[0], channels[1], channels[2]};
  }

  /// Bakes the colours as a map, which gives them the encoding, margin and stitching of every other map.
  void encode_texture() {
    result_.srgb = options_.is_srgb && is_integer(*depth_);
    Map color = {.name = "the texture", .kind = options_.is_srgb ? MapKind::kColor : MapKind::kData};
    const ViewOptions background = {.map = &color, .depth = *depth_, .background = options_.bake.background};
    const Vec3 unseen_color = rays::to_rgb(background.shaded_background());
    color.shade = [&](ShadingBatch& batch, Depth /*depth*/) {
      return shade_points(batch, [&](std::uint32_t point) {
        return options_.fills_unseen || is_seen_[point] != 0 ? colors_[point] : unseen_color;
      });
    };
    Map mask = {.name = "the mask", .channels = 1, .kind = MapKind::kMask};
    mask.shade = [&](ShadingBatch& batch, Depth /*depth*/) {
      return shade_points(batch, [&](std::uint32_t point) { return Vec3{static_cast<float>(is_seen_[point])}; });
    };
    const BakeOptions& given = options_.bake;
    BakeOptions options = {.maps = {{&color, *depth_}, {&mask}},
                           .size = given.size,
                           .atlas = given.atlas,
                           .margin = given.margin,
                           .background = given.background,
                           .overlap = Overlap::kLast,
                           .stitch = given.stitch};
    options.atlas.split = Split::kNone;
    options.atlas.uv_set = result_.uv_set = surface_.page.set.uv_set;
    std::vector<BakedMap> maps = std::move(bake(surface_.scene, options, compute_).at(0).maps);
    result_.image = std::move(maps[0].image);
    result_.seen_mask = std::move(maps[1].image);
    result_.parts = surface_.page.set.parts;
  }

  std::span<const SourceView> views_;
  const ProjectionOptions& options_;
  const Compute& compute_;
  const TexturedSurface surface_;
  std::vector<std::unique_ptr<ViewSampler>> samplers_;
  std::optional<Depth> depth_;
  std::vector<Vec3> colors_;  // Per point.
  std::vector<std::uint8_t> is_seen_;
  ProjectedTexture result_;
};

}  // namespace

ProjectedTexture project_images(const Scene& scene, std::span<const SourceView> views, const ProjectionOptions& options,
                                const Compute& compute) {
  check_projection(views, options);
  ProjectedTexture result;
  run_in_task_arena(compute, [&] { result = Projector(scene, views, options, compute).project_views(); });
  return result;
}

}  // namespace texkiln
