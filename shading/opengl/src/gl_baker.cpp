#include "texkiln/gl_baker.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "dilation.h"
#include "integer_outputs.h"
#include "map_render_pass.h"
#include "texkiln/error.h"
#include "timer_query.h"

namespace texkiln {
namespace {

/// The bits of tk_status in store.frag.
enum StatusFlags : std::uint8_t { kNan = 2, kInfinite = 4 };

constexpr TexelFormat kByteFormat = {1, Depth::kUint8};

/// Runs before a context is created, so that errors are the same without a driver.
BakeOptions validate_options(BakeOptions options) {
  check_options(options);
  if (options.high.scene) throw InputError("--high traces rays, which --backend gl cannot do. Use --backend cpu.");
  const std::string stage = options.over.earlier     ? "--over"
                            : options.mips           ? "--mips"
                            : options.stitch == true ? "--stitch"
                                                     : "";
  if (!stage.empty()) throw InputError(stage + " runs on the CPU only. Use --backend cpu.");
  for (const MapRequest& request : options.maps) gl::check_has_glsl(*request.map);
  return options;
}

std::vector<Vec2> snap_uvs(std::vector<Vec2> uvs, Size size) {
  const auto snap_coordinate = [](float coordinate, double texels) {
    return static_cast<float>(std::nearbyint(coordinate * (texels * kSubpixels)) / (texels * kSubpixels));
  };
  for (Vec2& uv : uvs) uv = {snap_coordinate(uv.x, size.width), snap_coordinate(uv.y, size.height)};
  return uvs;
}

std::int64_t count_at_least(const Image& bytes, std::uint8_t threshold) {
  std::int64_t count = 0;
  for (int y = 0; y < bytes.height(); ++y) {
    const auto* const row = bytes.row<std::uint8_t>(y);
    count += std::count_if(row, row + bytes.width(), [threshold](std::uint8_t value) { return value >= threshold; });
  }
  return count;
}

NonFinite find_non_finite(const Image& status) {
  NonFinite non_finite;
  if (count_at_least(status, kNan) == 0) return non_finite;
  for (int y = 0; y < status.height(); ++y) {
    for (int x = 0; x < status.width(); ++x) {
      const std::uint8_t bits = status.row<std::uint8_t>(y)[x];
      if (bits >= kNan) non_finite.add({(bits & kNan) != 0 ? 1 : 0, (bits & kInfinite) != 0 ? 1 : 0, Texel{x, y}});
    }
  }
  return non_finite;
}

void read_texture(Image& image, TexelFormat format, const gl::Texture& texture) {
  image.reshape(texture.get_size(), format);
  gl::read_texture(texture, image);
}

}  // namespace

struct GlBaker::State {
  const Scene& scene;
  BakeOptions options;
  GlOptions gl_options;
  Compute compute;
  gl::Context context;
  gl::Workspace workspace;
  gl::GpuMaterials materials;
  std::optional<gl::SceneMesh> mesh;
  Bounds scene_bounds;
  Image status_image, hit_counts;
  double timer_ms = 0;

  /// The parameters that `mesh` and `draws` were built for.
  struct UploadKey {
    int uv_set = -1;
    Size size;
    bool repeat = false;
    UvTile square;
    std::vector<std::uint32_t> submeshes;
    bool operator==(const UploadKey&) const = default;
  } upload_key;
  gl::DrawList draws;

  State(const Scene& source_scene, BakeOptions bake_options, GlOptions gl_settings, Compute compute_settings)
      : scene(source_scene),
        options(validate_options(std::move(bake_options))),
        gl_options(std::move(gl_settings)),
        compute(std::move(compute_settings)),
        context(gl_options.device),
        materials(scene, context, workspace.programs) {
    context.check_size(options.size, "--size");
    const auto needs_bounds = [](const MapRequest& request) { return request.map->needs(Map::kBounds); };
    if (std::ranges::any_of(options.maps, needs_bounds)) scene_bounds = compute_bounds(scene.mesh);
  }

  std::vector<gl::MapShader> upload_page(const TextureSet& set, const UvViewport& viewport);
  void bake_page(const TextureSet& set, const UvViewport& viewport, BakedPage& result);
};

std::vector<gl::MapShader> GlBaker::State::upload_page(const TextureSet& set, const UvViewport& viewport) {
  const UploadKey new_key = {set.uv_set, viewport.size, viewport.repeat, viewport.square, set.parts};
  const UploadKey old_key = std::exchange(upload_key, {});
  if (new_key != old_key) draws = gl::build_draw_list(scene, set, viewport, options, compute);

  std::vector<gl::MapShader> shadings;
  std::vector<TextureUse> textures;
  gl::VertexInputs inputs = mesh ? mesh->get_inputs() : gl::VertexInputs{};
  for (const MapRequest& request : options.maps) {
    const gl::MapShader& shading =
        shadings.emplace_back(gl::make_map_shader(*request.map, scene, set.parts, set.uv_set));
    textures.insert(textures.end(), shading.textures.begin(), shading.textures.end());
    inputs = inputs | shading.inputs;
    if (shading.bindings != nullptr) materials.load_textures(*shading.bindings);
  }
  materials.load_textures(textures);
  if (!mesh || inputs != mesh->get_inputs() || old_key.uv_set != set.uv_set || old_key.size != viewport.size) {
    const std::vector<Vec2>& uvs = scene.mesh.uvs[set.uv_set];
    mesh.emplace(scene, inputs).set_atlas_uvs(gl_options.snap ? snap_uvs(uvs, viewport.size) : uvs);
  }
  workspace.set_size(viewport.size);
  upload_key = new_key;
  return shadings;
}

void GlBaker::State::bake_page(const TextureSet& set, const UvViewport& viewport, BakedPage& result) {
  Stopwatch stopwatch;
  result.times = {}, timer_ms = 0;
  const auto end_stage = [&](std::string_view stage) {
    glFinish();
    result.times.add(stage, stopwatch.measure_lap());
  };
  const std::vector<gl::MapShader> shadings = upload_page(set, viewport);
  end_stage(kUploadStage);

  const gl::MapRenderPass render_pass = {
      scene,     options,      compute,
      draws,     *mesh,        materials,
      workspace, scene_bounds, gl_options.conservative_extension ? context.get_conservative_capability() : 0};
  result.skipped = draws.skipped_count + set.broken;
  result.covered = result.overlapped = 0;
  result.maps.resize(options.maps.size());
  const gl::Texture* const status_texture =
      gl_options.count ? &workspace.get_image(gl::Workspace::kStatus, gl::get_uint_format(kByteFormat)) : nullptr;
  std::optional<gl::Dilation> dilation;
  const gl::Texture* primitive_ids = nullptr;
  if (std::ranges::any_of(options.maps, [](const MapRequest& request) { return request.map->has_own_mask(); })) {
    primitive_ids = &render_pass.render_primitive_ids(status_texture);
    end_stage("draw");
    if (gl_options.count)
      read_texture(status_image, kByteFormat, *status_texture), result.covered = count_at_least(status_image, 1),
                                                                end_stage(GlBaker::kCountStage);
  }
  for (std::size_t k = 0; k < options.maps.size(); ++k) {
    const MapRequest& request = options.maps[k];
    const bool discards = request.map->has_own_mask();
    const gl::Texture* image = nullptr;
    {
      const gl::TimerQuery timer(timer_ms);
      image = &render_pass.render_map(request, shadings[k], status_texture, discards ? primitive_ids : nullptr);
    }
    end_stage("draw");
    if (options.margin > 0 && request.map->kind != MapKind::kMask) {
      if (!dilation || discards) dilation.emplace(workspace, options.margin, viewport.repeat, compute);
      image = &dilation->dilate_image(*image);
      if (discards) dilation.reset();
      end_stage("dilate");
    }
    read_texture(result.maps[k].image, request.format(), *image);
    gl::check_integer_output(*request.map, result.maps[k].image);
    end_stage("read");

    result.maps[k].non_finite = {};
    result.maps[k].unfilled = 0;
    if (gl_options.count) {
      read_texture(status_image, kByteFormat, *status_texture);
      result.maps[k].non_finite = find_non_finite(status_image);
      if (discards) result.maps[k].unfilled = result.covered - count_at_least(status_image, 1);
      end_stage(GlBaker::kCountStage);
    }
    if (compute.progress) compute.progress("baking", static_cast<double>(k + 1) / options.maps.size());
  }
  if (!gl_options.count) return;
  read_texture(hit_counts, kByteFormat, render_pass.count_hits());
  if (primitive_ids == nullptr) result.covered = count_at_least(status_image, 1);
  result.overlapped = count_at_least(hit_counts, 2);
  end_stage(GlBaker::kCountStage);
}

GlBaker::GlBaker(const Scene& scene, BakeOptions options, GlOptions gl, Compute compute)
    : state_(std::make_unique<State>(scene, std::move(options), std::move(gl), std::move(compute))) {}

GlBaker::~GlBaker() = default;

const GlDevice& GlBaker::device() const { return state_->context.get_device(); }

const Image& GlBaker::hits() const { return state_->hit_counts; }

double GlBaker::timer_ms() const { return state_->timer_ms; }

void GlBaker::bake(const BakePlan& plan, const Page& page, BakedPage& result) {
  run_in_task_arena(state_->compute, [&] {
    const gl::ScopedContext current(state_->context);
    state_->bake_page(plan.atlas.sets[page.set], page.canvas, result);
  });
}

}  // namespace texkiln
