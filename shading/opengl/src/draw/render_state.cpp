#include "draw/render_state.h"

#include "layered_upload.h"
#include "texkiln/error.h"

namespace texkiln::gl {
namespace {

void set_capability(GLenum capability, bool is_enabled) { is_enabled ? glEnable(capability) : glDisable(capability); }

void apply_rasterizer_state(const RenderState& state, const CommandList& list) {
  const PixelRectangle whole = {0, 0, list.size.width, list.size.height};
  const PixelRectangle viewport = state.viewport.value_or(whole), scissor = state.scissor.value_or(whole);
  glViewport(viewport.x, viewport.y, viewport.width, viewport.height);
  set_capability(GL_SCISSOR_TEST, state.scissor.has_value());
  glScissor(scissor.x, scissor.y, scissor.width, scissor.height);
  glDepthRange(state.depth_range[0], state.depth_range[1]);
  set_capability(GL_DEPTH_CLAMP, state.depth_clamp);
  glProvokingVertex(state.is_first_vertex_provoking ? GL_FIRST_VERTEX_CONVENTION : GL_LAST_VERTEX_CONVENTION);
  for (int k = 0; k < kMaxClipDistances; ++k)
    set_capability(GL_CLIP_DISTANCE0 + k, (state.clip_distance_mask >> k & 1) != 0);
  set_capability(GL_CULL_FACE, state.cull != CullMode::kNone);
  glCullFace(state.cull == CullMode::kFront ? GL_FRONT : GL_BACK);
  // OpenGL takes the winding as if the first row were at the bottom.
  glFrontFace(state.is_front_clockwise == list.conventions.is_bottom_up ? GL_CW : GL_CCW);
  glPolygonMode(GL_FRONT_AND_BACK, GL_POINT + static_cast<GLenum>(state.polygon_mode));
  set_capability(GL_PROGRAM_POINT_SIZE, state.has_program_point_size);
  glLineWidth(state.line_width);
  for (const GLenum mode : {GL_POLYGON_OFFSET_FILL, GL_POLYGON_OFFSET_LINE, GL_POLYGON_OFFSET_POINT})
    set_capability(mode, state.depth_bias_slope != 0 || state.depth_bias_units != 0);
  glPolygonOffset(state.depth_bias_slope, state.depth_bias_units);
  set_capability(GL_SAMPLE_MASK, state.sample_mask != ~0U);
  glSampleMaski(0, state.sample_mask);
  if (state.sample_shading) require_extension("GL_ARB_sample_shading", "sample_shading");
  if (!epoxy_has_gl_extension("GL_ARB_sample_shading")) return;
  set_capability(GL_SAMPLE_SHADING, state.sample_shading);
  glMinSampleShadingARB(1);
}

void apply_depth_stencil_state(const RenderState& state) {
  set_capability(GL_DEPTH_TEST, state.depth_test.has_value());
  glDepthFunc(get_compare_function(state.depth_test.value_or(CompareOp::kAlways)));
  glDepthMask(state.depth_write ? GL_TRUE : GL_FALSE);
  set_capability(GL_STENCIL_TEST, state.stencil.has_value());
  if (!state.stencil) return;
  const auto get_op = [](StencilOp op) {
    constexpr std::array<GLenum, 8> kOps = {GL_KEEP, GL_ZERO,   GL_REPLACE,   GL_INCR,
                                            GL_DECR, GL_INVERT, GL_INCR_WRAP, GL_DECR_WRAP};
    return kOps.at(static_cast<std::size_t>(op));
  };
  for (const GLenum face : {GL_FRONT, GL_BACK}) {
    const StencilState& stencil = (*state.stencil)[face == GL_FRONT ? 0 : 1];
    glStencilFuncSeparate(face, get_compare_function(stencil.compare), stencil.reference, stencil.compare_mask);
    glStencilOpSeparate(face, get_op(stencil.fail), get_op(stencil.depth_fail), get_op(stencil.pass));
    glStencilMaskSeparate(face, stencil.write_mask);
  }
}

void apply_blend_state(const RenderState& state) {
  const auto is_written = [&](int channel) -> GLboolean { return state.color_mask >> channel & 1; };
  glColorMask(is_written(0), is_written(1), is_written(2), is_written(3));
  set_capability(GL_BLEND, state.blend.has_value());
  if (!state.blend) return;
  const auto get_factor = [](BlendFactor factor) -> GLenum {
    constexpr std::array<GLenum, 8> kEvenFactors = {GL_ZERO,           GL_SRC_COLOR,         GL_DST_COLOR,
                                                    GL_SRC_ALPHA,      GL_DST_ALPHA,         GL_CONSTANT_COLOR,
                                                    GL_CONSTANT_ALPHA, GL_SRC_ALPHA_SATURATE};
    return kEvenFactors.at(static_cast<std::size_t>(factor) / 2) + static_cast<GLenum>(factor) % 2;
  };
  constexpr std::array<GLenum, 5> kOps = {GL_FUNC_ADD, GL_FUNC_SUBTRACT, GL_FUNC_REVERSE_SUBTRACT, GL_MIN, GL_MAX};
  const auto& [color, alpha, constant] = *state.blend;
  glBlendFuncSeparate(get_factor(color.source), get_factor(color.destination), get_factor(alpha.source),
                      get_factor(alpha.destination));
  glBlendEquationSeparate(kOps.at(static_cast<std::size_t>(color.op)), kOps.at(static_cast<std::size_t>(alpha.op)));
  glBlendColor(constant.x, constant.y, constant.z, constant.w);
}

void apply_compatibility_state(const CompatibilityState& state) {
  glMatrixMode(GL_PROJECTION);
  glLoadMatrixd(state.projection.values.data());
  glMatrixMode(GL_MODELVIEW);
  glLoadIdentity();  // It transforms the planes.
  for (GLenum name = GL_CLIP_PLANE0; const Vec4& plane : state.clip_planes)
    glClipPlane(name++, std::array<double, 4>{plane.x, plane.y, plane.z, plane.w}.data());
  glLoadMatrixd(state.model_view.values.data());
  glShadeModel(state.has_flat_shading ? GL_FLAT : GL_SMOOTH);
  set_capability(GL_VERTEX_PROGRAM_TWO_SIDE, state.has_two_sided_color);
}

}  // namespace

void apply_render_state(const RenderState& state, const CommandList& list) {
  apply_rasterizer_state(state, list);
  apply_depth_stencil_state(state);
  apply_blend_state(state);
  apply_compatibility_state(state.compatibility);
}

void reset_write_masks() {
  glDisable(GL_SCISSOR_TEST);
  glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
  glDepthMask(GL_TRUE);
  glStencilMask(255);
}

void require_extension(const char* extension, std::string_view feature) {
  if (!epoxy_has_gl_extension(extension))
    throw InputError("{} is not supported by this driver, which lacks {}. Use --backend cpu.", feature, extension);
}

}  // namespace texkiln::gl
