// A page takes up to three kinds of pass. The driver rasterizes texel centres; expanded triangles then add conservative
// coverage, with an exact overlap test per fragment; and each further sample repeats the first pass with an offset.
#include "map_render_pass.h"

#include <array>
#include <optional>

#include "dilation_rings.h"
#include "embedded_shaders.h"
#include "user_shader.h"

namespace texkiln::gl {
namespace {

std::string make_surface_defines(const VertexInputs& inputs, const MapRenderPass& pass) {
  // With w = 1 both qualifiers are equivalent. noperspective saves a division, but Mesa interpolates it incorrectly
  // where it clips a nearly vertical edge.
  const bool clips = pass.draw_list.needs_clipping || pass.options.samples > 1;
  return inputs.make_defines() + "#define INTERPOLATION " + (clips ? "smooth\n" : "noperspective\n") +
         (pass.draw_list.has_instances ? "#define INSTANCED\n" : "");
}

/// Four bytes are stored as one word, which llvmpipe writes faster.
bool is_packed(TexelFormat format) { return format.channels > 1 && format.depth == Depth::kUint8; }

std::string make_store_defines(MapKind kind, TexelFormat format) {
  return make_encoding_defines(kind, format) + (is_packed(format) ? "#define PACKED\n" : "");
}

/// `program` must be in use. If `bind_material` is empty, it must read no material.
void submit_draws(const MapRenderPass& pass, const Program& program,
                  const std::function<void(const Material&)>& bind_material, SampleOffset sample = {}) {
  const Size size = pass.workspace.get_size();
  const Vec2 subpixels = {static_cast<float>(size.width * kSubpixels), static_cast<float>(size.height * kSubpixels)};
  program.set_uniform("tk_subpixel_count", subpixels);
  program.set_uniform("tk_sample_shift",
                      Vec2{static_cast<float>(sample.x) / subpixels.x, static_cast<float>(sample.y) / subpixels.y});
  std::optional<std::uint32_t> bound_material;
  for (const DrawCall& draw : pass.draw_list.draws) {
    pass.compute.throw_if_cancelled();
    const Submesh& submesh = pass.scene.parts[draw.submesh];
    if (bind_material && std::exchange(bound_material, submesh.material) != submesh.material)
      bind_material(pass.scene.materials[submesh.material]);
    program.set_uniform("tk_first_uv_tile", draw.uv_tile.u, draw.uv_tile.v);
    program.set_uniform("tk_tile_columns", draw.columns);
    pass.mesh.draw_triangles(program, submesh, draw.first_triangle, draw.triangle_count,
                             std::max(draw.columns * draw.rows, 1));
  }
}

/// The passes of one map.
class MapRenderer {
 public:
  MapRenderer(const MapRenderPass& pass, const MapRequest& request, const MapShader& shader, bool writes_status,
              const Texture* primitive_ids)
      : pass_(pass),
        workspace_(pass.workspace),
        request_(request),
        shader_(shader),
        primitive_ids_(primitive_ids),
        defines_(make_surface_defines(shader.inputs, pass) + make_store_defines(request.map->kind, request.format()) +
                 (writes_status ? "#define WRITE_STATUS\n" : "")) {}

  /// Uses the shader that encodes the map, so that both round identically.
  std::array<GLuint, 4> encode_background() const {
    std::array<GLuint, 4> bits{};
    if (!request_.map->is_averaged()) return bits;
    const Texture texel({1, 1}, get_uint_format({4, Depth::kFloat}));
    const Framebuffer target({{&texel}});
    workspace_.programs
        .use_program(make_fullscreen_program(
            {make_store_defines(MapKind::kData, request_.format()), source::encode_glsl,
             "uniform vec4 tk_background;\nvec4 tk_shade() { return tk_background; }", source::store_frag}))
        .set_uniform("tk_background", pass_.options.background);
    draw_fullscreen();
    read_texture(texel, bits.data(), sizeof bits);
    return bits;
  }

  void draw_covering_primitives(const Framebuffer& output_target) const {
    const Coverage coverage = pass_.options.coverage;
    if (coverage != Coverage::kInner) {
      const CoverageTest coverage_test = CoverageTest::mark_centres();
      draw_mesh(use_interpolating_program(make_id_test_defines(), source::store_frag));
    }
    if (coverage == Coverage::kCenter) return;

    const bool inner = coverage == Coverage::kInner;
    std::optional<Texture> blocks;
    if (!inner) blocks.emplace(classify_blocks(workspace_));
    output_target.bind_framebuffer();
    const bool per_quad_pixel = shader_.bindings != nullptr && shader_.bindings->needs_derivatives();
    const std::string defines = make_id_test_defines() + make_block_size_define() + "#define HAS_GEOMETRY_SHADER\n" +
                                (inner ? "#define INNER\n" : "") + (per_quad_pixel ? "#define PER_QUAD_PIXEL\n" : "");
    const Program& program = workspace_.programs.use_program(
        {assemble_shader({defines, source::attributes_vert, source::unwrap_vert}),
         append_user_code(assemble_shader({defines, source::surface_glsl, source::subpixels_glsl, source::nearest_frag,
                                           source::material_glsl, shader_.glsl, source::shade_frag, source::encode_glsl,
                                           source::store_frag}),
                          shader_),
         assemble_shader({defines, source::subpixels_glsl, source::outline_geom})});
    if (blocks) program.bind_texture("tk_block_flags", GpuMaterials::kUnitCount, blocks->get_handle());
    program.set_uniform("tk_expand", !inner && pass_.conservative_capability == 0);
    const ScopedEnable conservative(inner ? 0 : pass_.conservative_capability);
    const CoverageTest coverage_test = CoverageTest::mark_conservative();
    for (int quad_index = 0; quad_index < (per_quad_pixel ? 4 : 1); ++quad_index) {
      program.set_uniform("tk_quad_offset", quad_index % 2, quad_index / 2);
      draw_mesh(program);
    }
  }

  /// Replaces each texel of `output_target` that has samples by their mean.
  void average_samples(const Framebuffer& output_target) const {
    const std::vector<Framebuffer::ColorAttachment> sums =
        get_sum_images(Workspace::kSums, Workspace::kPremultipliedSums);
    const Framebuffer sum_target(sums, &workspace_.get_coverage_buffer());
    sum_target.clear_colors();
    {
      const CoverageTest sample_test =
          primitive_ids_ != nullptr ? CoverageTest::pass_all() : CoverageTest::pass_covered();
      for (const SampleOffset sample : get_standard_samples(pass_.options.samples))
        accumulate_sample(sample, sum_target);
    }
    output_target.bind_framebuffer();
    // A sample may survive where the shading point was discarded.
    const CoverageTest resolve_test =
        primitive_ids_ != nullptr ? CoverageTest::mark_centres() : CoverageTest::pass_covered();
    process_sums(sums, make_fullscreen_program(
                           {make_id_test_defines(), source::encode_glsl, source::mean_frag, source::store_frag}));
  }

 private:
  std::string make_id_test_defines() const {
    return defines_ + (primitive_ids_ != nullptr ? "#define PRIMITIVE_ID_TEST\n" : "");
  }

  void bind_primitive_ids(const Program& program) const {
    if (primitive_ids_ != nullptr)
      program.bind_texture("tk_primitive_ids", GpuMaterials::kUnitCount + 1, primitive_ids_->get_handle());
  }

  const Program& use_interpolating_program(const std::string& defines, std::string_view output) const {
    return workspace_.programs.use_program(
        {assemble_shader({defines, source::attributes_vert, source::unwrap_vert}),
         append_user_code(
             assemble_shader({defines, source::surface_glsl, source::interpolated_frag, source::material_glsl,
                              shader_.glsl, source::shade_frag, source::encode_glsl, output}),
             shader_)});
  }

  void draw_mesh(const Program& program, SampleOffset sample = {}) const {
    set_map_uniforms(program, request_.depth, pass_.scene_bounds, pass_.scene.origin, pass_.options.directx_normals);
    set_sample_offset(program, sample);
    bind_primitive_ids(program);
    const auto bind_material = [&](const Material& material) {
      if (shader_.bindings != nullptr)
        return pass_.materials.bind_material(program, *shader_.bindings, material, workspace_.get_size());
      if (request_.map->textures) pass_.materials.bind_material(program, material);
    };
    submit_draws(pass_, program, bind_material, sample);
  }

  std::vector<Framebuffer::ColorAttachment> get_sum_images(Workspace::ImageRole sum_role,
                                                           Workspace::ImageRole premultiplied_role) const {
    const TextureFormat format = get_float_format({4, Depth::kFloat});
    std::vector<Framebuffer::ColorAttachment> images = {{&workspace_.get_image(sum_role, format)}};
    if (request_.map->channels == 4) images.push_back({&workspace_.get_image(premultiplied_role, format)});
    return images;
  }

  void process_sums(const std::vector<Framebuffer::ColorAttachment>& sums, const ProgramSource& source) const {
    const Program& program = workspace_.programs.use_program(source);
    program.bind_texture("tk_sums", 0, sums.front().texture->get_handle());
    program.bind_texture("tk_premultiplied_sums", 1, sums.back().texture->get_handle());
    bind_primitive_ids(program);
    draw_fullscreen();
  }

  void accumulate_sample(SampleOffset sample, const Framebuffer& sum_target) const {
    if (pass_.options.overlap == Overlap::kMean) {
      const ScopedAdditiveBlend blending;
      return draw_mesh(use_interpolating_program(defines_, source::sample_frag), sample);
    }
    // Only the last triangle at a sample contributes, so the sample is first drawn to a separate target.
    const std::vector<Framebuffer::ColorAttachment> images =
        get_sum_images(Workspace::kSample, Workspace::kPremultipliedSample);
    const Framebuffer sample_target(images, &workspace_.get_coverage_buffer());
    sample_target.clear_colors();
    draw_mesh(use_interpolating_program(defines_, source::sample_frag), sample);
    sum_target.bind_framebuffer();
    const ScopedAdditiveBlend blending;
    process_sums(images, make_fullscreen_program({defines_, source::add_sums_frag}));
  }

  const MapRenderPass& pass_;
  Workspace& workspace_;
  const MapRequest& request_;
  const MapShader& shader_;
  const Texture* primitive_ids_;
  std::string defines_;
};

}  // namespace

const Texture& MapRenderPass::render_map(const MapRequest& request, const MapShader& shader, const Texture* status,
                                         const Texture* primitive_ids, Workspace::ImageRole role) const {
  const MapRenderer renderer(*this, request, shader, status != nullptr, primitive_ids);
  const std::array<GLuint, 4> background = renderer.encode_background();
  const bool averages = request.map->is_averaged() && (options.samples > 1 || options.overlap == Overlap::kMean);
  // Without a depth buffer every fragment passes, which suffices if no later pass reads coverage.
  const bool needs_coverage = averages || options.margin > 0 || options.coverage == Coverage::kConservative;

  const TexelFormat storage_format = is_packed(request.format()) ? TexelFormat{1, Depth::kFloat} : request.format();
  const Texture& image = workspace.get_image(role, get_uint_format(storage_format));
  std::vector<Framebuffer::ColorAttachment> outputs = {{&image}};
  if (status != nullptr) outputs.push_back({status});
  const Framebuffer target(outputs, needs_coverage ? &workspace.get_coverage_buffer() : nullptr);
  if (status != nullptr) target.clear_colors();
  glClearBufferuiv(GL_COLOR, 0, background.data());
  if (needs_coverage) CoverageTest::clear_coverage();
  renderer.draw_covering_primitives(target);
  if (averages) renderer.average_samples(target);
  return image;
}

const Texture& MapRenderPass::render_primitive_ids(const Texture* status) const {
  const Map& id_map = find_map("triangle-id");
  return render_map({&id_map, Depth::kFloat}, make_map_shader(id_map, scene, {}, 0), status, nullptr,
                    Workspace::kPrimitiveIds);
}

const Texture& MapRenderPass::count_hits() const {
  const Texture& hits = workspace.get_image(Workspace::kHitCounts, get_float_format({1, Depth::kUint8}));
  const Framebuffer target({{&hits}});
  target.clear_colors();
  const ScopedAdditiveBlend blending;
  submit_draws(*this,
               workspace.programs.use_program(
                   {assemble_shader({make_surface_defines({}, *this), source::attributes_vert, source::unwrap_vert}),
                    assemble_shader({kFragmentCountShader})}),
               nullptr);
  return hits;
}

}  // namespace texkiln::gl
