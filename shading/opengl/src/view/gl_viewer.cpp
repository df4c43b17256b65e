// Forward rendering with a depth buffer. Each further sample repeats the draw with a subpixel offset.
#include <algorithm>
#include <optional>

#include "embedded_shaders.h"
#include "integer_outputs.h"
#include "rasterizer/tile_rasterizer.h"
#include "texkiln/gl_baker.h"
#include "texkiln/view.h"
#include "timer_query.h"
#include "user_shader.h"
#include "view/programmable_view.h"
#include "view/view_programs.h"
#include "workspace.h"

namespace texkiln::gl {
namespace {

constexpr TextureFormat kFloatDepth = {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, 4};
constexpr TexelFormat kByteFormat = {1, Depth::kUint8};

/// Runs before a context is created, so that errors are the same without a driver.
ViewOptions validate_options(ViewOptions options) {
  options.blends = false;
  check_view_options(options);
  if (options.map != nullptr) check_has_glsl(*options.map);
  return options;
}

class GlViewer : public Viewer {
 public:
  GlViewer(const Scene& scene, const ViewOptions& options, const std::string& device, Compute compute)
      : scene_(scene),
        options_(validate_options(options)),
        compute_(std::move(compute)),
        context_(device),
        materials_(scene, context_, workspace_.programs),
        baked_arrays_(scene, context_, workspace_.programs) {
    context_.check_size(options_.size, "--size");
    workspace_.set_size(options_.size);
    if (options_.map != nullptr && options_.map->needs(Map::kBounds)) bounds_ = compute_bounds(scene.mesh);
    const ScopedContext current(context_);
    zero_to_one_ = epoxy_has_gl_extension("GL_ARB_clip_control");
    if (zero_to_one_) glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    glDepthFunc(GL_GEQUAL);
    glFrontFace(GL_CW);  // The image is flipped vertically in the framebuffer.
  }

  void draw(const ViewPlan& plan, View& result) override {
    run_in_task_arena(compute_, [&] {
      const ScopedContext current(context_);
      Stopwatch stopwatch;
      const auto end_stage = [&](std::string_view stage) {
        glFinish();
        result.times.add(stage, stopwatch.measure_lap());
      };
      result.times = {};
      result.reshape(options_);
      const ViewPass color_view_pass = make_color_pass(scene_, options_, plan.parts);
      upload_resources(color_view_pass, plan);
      end_stage("upload");

      const bool averaged = options_.samples > 1 && options_.is_averaged();
      std::optional<TimerQuery> timer(std::in_place, result.timer_ms = 0);
      const Texture& image =
          render_pass(color_view_pass, plan, options_.is_averaged() ? options_.background : Vec4{}, averaged);
      timer.reset();
      end_stage("draw");
      read_texture(image, result.color);
      if (options_.map != nullptr) check_integer_output(*options_.map, result.color);
      end_stage("read");
      result.covered = count_covered_pixels();
      end_stage(GlBaker::kCountStage);

      if (options_.triangle_ids)
        read_texture(render_pass(make_triangle_id_pass(scene_, options_, plan.parts), plan), result.triangle_ids);
      if (options_.depth_output != DepthOutput::kNone) draw_depth(plan, result.depth);
      end_stage("draw");
    });
  }

 private:
  const Material& get_material(std::uint32_t submesh) const { return scene_.materials[scene_.parts[submesh].material]; }
  const Texture& get_depth_buffer() { return workspace_.get_image(Workspace::kCoverage, kFloatDepth); }
  const Texture& get_status_texture() { return workspace_.get_image(Workspace::kStatus, get_uint_format(kByteFormat)); }

  /// The other passes read a subset of the resources of the colour `pass`.
  void upload_resources(const ViewPass& pass, const ViewPlan& plan) {
    materials_.load_textures(pass.shader.textures);
    if (pass.shader.bindings != nullptr) materials_.load_textures(*pass.shader.bindings);
    for (const std::uint32_t submesh : plan.parts) {
      for (const BakedTextureSlot& slot : get_baked_slots(pass, get_material(submesh), options_.look)) {
        if (slot.texture) baked_arrays_.load_slot(slot);
      }
    }
    if (!mesh_ || mesh_->get_inputs() != pass.shader.inputs) mesh_.emplace(scene_, pass.shader.inputs);
  }

  const Program& use_material(const ViewPass& pass, const Material& material, const Camera& camera,
                              std::string_view output) {
    const Program& program = workspace_.programs.use_program(make_view_program(pass, material, options_, output));
    set_view_uniforms(program, camera, options_.look, zero_to_one_);
    set_map_uniforms(program, options_.depth, bounds_, scene_.origin, options_.look.directx_normals);
    program.set_uniform("tk_diffuse", options_.look.diffuse_of(material));
    program.set_uniform("tk_alpha_cutoff", alpha_cutoff(material, options_).value_or(0.0F));
    const SphericalHarmonics probe = to_light_polynomial(material.probe.value_or(SphericalHarmonics()));
    glUniform3fv(program.get_location("tk_probe"), probe.size(), &probe[0].x);
    materials_.bind_material(program, material);
    program.set_uniform("tk_is_view", 1);
    if (pass.shader.bindings != nullptr)
      materials_.bind_material(program, *pass.shader.bindings, material, options_.size);
    int unit = GpuMaterials::kUnitCount;
    for (const BakedTextureSlot& slot : get_baked_slots(pass, material, options_.look)) {
      if (slot.texture)
        baked_arrays_.bind_slot(program, slot, unit++, materials_.get_sampler(slot.texture.tiles[0].sampler));
    }
    return program;
  }

  /// Clears the depth of the bound framebuffer, and draws into it.
  void draw_submeshes(const ViewPass& pass, const ViewPlan& plan, std::string_view output, SampleOffset sample = {}) {
    constexpr float kFarDepth = 0;
    glClearBufferfv(GL_DEPTH, 0, &kFarDepth);
    const ScopedEnable depth_test(GL_DEPTH_TEST);
    const auto to_clip_space = [](int subpixels, int size) {
      return 2.0F * subpixels / static_cast<float>(size * kSubpixels);
    };
    const Material* material = nullptr;
    const Program* program = nullptr;
    for (const std::uint32_t index : plan.parts) {
      compute_.throw_if_cancelled();
      if (program == nullptr || material != &get_material(index)) {
        material = &get_material(index);
        program = &use_material(pass, *material, plan.camera, output);
        set_sample_offset(*program, sample);
        program->set_uniform("tk_sample_shift", Vec2{to_clip_space(sample.x, options_.size.width),
                                                     to_clip_space(sample.y, options_.size.height)});
      }
      const ScopedEnable culling(options_.cull && !material->double_sided ? GL_CULL_FACE : 0);
      const Submesh& submesh = scene_.parts[index];
      mesh_->draw_triangles(*program, submesh, submesh.first_triangle, submesh.triangle_count);
    }
  }

  /// Encodes `value` in a 1x1 target, so that the driver rounds it like every other value.
  std::array<GLuint, 4> encode_constant(Vec4 value, TexelFormat format) {
    const Texture pixel({1, 1}, get_uint_format({4, Depth::kFloat}));
    const Framebuffer target({{&pixel}});
    const ProgramSource constant_program = make_fullscreen_program(
        {make_encoding_defines(MapKind::kData, format), source::encode_glsl,
         "uniform vec4 tk_constant;\nvec4 tk_shade() { return tk_constant; }", source::store_frag});
    workspace_.programs.use_program(constant_program).set_uniform("tk_constant", value);
    draw_fullscreen();
    std::array<GLuint, 4> bits{};
    read_texture(pixel, bits.data(), sizeof bits);
    return bits;
  }

  const Texture& render_pass(const ViewPass& pass, const ViewPlan& plan, Vec4 background = {}, bool averaged = false) {
    const std::array<GLuint, 4> clear_bits = encode_constant(background, pass.format);
    const Texture& image = workspace_.get_image(Workspace::kMap, get_uint_format(pass.format));
    const Framebuffer target({{&image}, {&get_status_texture()}}, &get_depth_buffer());
    target.clear_colors();
    glClearBufferuiv(GL_COLOR, 0, clear_bits.data());
    averaged ? average_samples(target, pass, plan) : draw_submeshes(pass, plan, source::store_frag);
    return image;
  }

  void average_samples(const Framebuffer& output_target, const ViewPass& pass, const ViewPlan& plan) {
    const auto get_sum_images = [&](Workspace::ImageRole sum_role, Workspace::ImageRole premultiplied_role) {
      std::vector<Framebuffer::ColorAttachment> images;
      for (const Workspace::ImageRole role : {sum_role, premultiplied_role}) {
        if (role == sum_role || pass.format.channels == 4)
          images.push_back({&workspace_.get_image(role, get_float_format({4, Depth::kFloat}))});
      }
      return images;
    };
    const auto use_with_sums = [&](const std::vector<Framebuffer::ColorAttachment>& images,
                                   const ProgramSource& source) -> const Program& {
      const Program& program = workspace_.programs.use_program(source);
      program.bind_texture("tk_sums", 0, images.front().texture->get_handle());
      program.bind_texture("tk_premultiplied_sums", 1, images.back().texture->get_handle());
      return program;
    };
    const std::string defines = make_encoding_defines(pass.kind, pass.format) + "#define WRITE_STATUS\n";
    const std::vector<Framebuffer::ColorAttachment> sample_images =
        get_sum_images(Workspace::kSample, Workspace::kPremultipliedSample);
    const std::vector<Framebuffer::ColorAttachment> sums =
        get_sum_images(Workspace::kSums, Workspace::kPremultipliedSums);
    const Framebuffer sample_target(sample_images, &get_depth_buffer()), sum_target(sums);
    sum_target.clear_colors();
    for (const SampleOffset sample : get_standard_samples(options_.samples)) {
      sample_target.bind_framebuffer();
      sample_target.clear_colors();
      draw_submeshes(pass, plan, source::sample_frag, sample);
      sum_target.bind_framebuffer();
      const ScopedAdditiveBlend blending;
      use_with_sums(sample_images, make_fullscreen_program({defines, source::add_sums_frag}));
      draw_fullscreen();
    }
    output_target.bind_framebuffer();
    const Program& resolve = use_with_sums(
        sums, make_fullscreen_program({defines, source::encode_glsl, source::resolve_frag, source::store_frag}));
    resolve.set_uniform("tk_background", options_.shaded_background());
    resolve.set_uniform("tk_sample_count", options_.mixes_background() ? static_cast<float>(options_.samples) : 0.0F);
    draw_fullscreen();
  }

  std::int64_t count_covered_pixels() {
    status_.reshape(options_.size, kByteFormat);
    read_texture(get_status_texture(), status_);
    std::int64_t empty_count = 0;
    for (int y = 0; y < status_.height(); ++y) {
      empty_count += std::count(status_.row<std::uint8_t>(y), status_.row<std::uint8_t>(y) + status_.width(), 0);
    }
    return std::int64_t{status_.width()} * status_.height() - empty_count;
  }

  void draw_depth(const ViewPlan& plan, Image& depths) {
    const Texture& distances = render_pass(make_distance_pass(scene_, options_, plan.parts), plan);
    if (options_.depth_output == DepthOutput::kDistance) return read_texture(distances, depths);
    const Framebuffer source({{&distances}}, &get_depth_buffer());
    glPixelStorei(GL_PACK_ROW_LENGTH, depths.stride() / sizeof(float));
    glReadPixels(0, 0, depths.width(), depths.height(), GL_DEPTH_COMPONENT, GL_FLOAT, depths.row(0));
    check_errors("reading the depth buffer");
    for (int y = 0; y < depths.height(); ++y) {
      for (float& depth : std::span(depths.row<float>(y), depths.width())) depth = 1 - depth;
    }
  }

  const Scene& scene_;
  ViewOptions options_;
  Compute compute_;
  Context context_;
  Workspace workspace_;
  GpuMaterials materials_;
  BakedTextureArrays baked_arrays_;
  std::optional<SceneMesh> mesh_;
  Bounds bounds_;
  Image status_;
  bool zero_to_one_ = false;
};

}  // namespace
}  // namespace texkiln::gl

namespace texkiln {

std::unique_ptr<Viewer> make_gl_viewer(const Scene& scene, const ViewOptions& options, const std::string& device,
                                       const Compute& compute) {
  if (needs_programmable_pipeline(options)) {
    return make_programmable_viewer(
        scene, options, [device](const CommandList& list) { return make_gl_renderer(list, device); }, compute);
  }
  return std::make_unique<gl::GlViewer>(scene, options, device, compute);
}

}  // namespace texkiln
