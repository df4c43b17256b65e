// Passes a CommandList to the driver, with the user's shaders all but unchanged.
#include <deque>
#include <optional>

#include "draw/draw_targets.h"
#include "draw/render_state.h"
#include "draw/vertex_bindings.h"
#include "layered_upload.h"
#include "texkiln/error.h"
#include "uniform_upload.h"

namespace texkiln {
namespace gl {
namespace {

/// Returns for each target the output that needs glBindFragDataLocation(), if any.
std::vector<std::string> list_unlocated_outputs(const ShaderInterface& interface) {
  std::vector<std::string> names(kMaxColorTargets);
  for (std::size_t k = 0; k < interface.outputs.size(); ++k) {
    const std::string& name = interface.outputs[k].name;
    const int target = get_target_index(interface, k);
    if (interface.outputs[k].location < 0 && !interface.outputs[k].is_built_in() && target < kMaxColorTargets &&
        (!name.ends_with(']') || name.ends_with("[0]")))
      names[target] = name.substr(0, name.find('['));
  }
  return names;
}

/// glClipControl() would do this too, but Mesa then changes its fill rule.
void negate_clip_y(std::vector<std::string>& units) {
  for (std::string& unit : units) {
    std::size_t start = 0;
    while (start < unit.size() && unit[start] == '#') start = unit.find('\n', start) + 1;
    unit.insert(start, "#define main tk_main\n");
  }
  units[0] += std::string("#undef main\n") + (units.size() > 1 ? "void tk_main();\n" : "") +
              "void main() { tk_main(); gl_Position.y = -gl_Position.y; }\n";
}

/// Calls `visit(shader, values)` for both stages.
template <typename Visit>
void for_each_stage(const DrawCommand& draw, const Visit& visit) {
  visit(draw.program->vertex, draw.vertex_values);
  visit(draw.program->fragment, draw.fragment_values);
}

class GlRenderer : public DrawRenderer {
 public:
  GlRenderer(const CommandList& list, const std::string& device)
      : list_(list), context_(device, Profile::kCompatibility) {
    const ScopedContext current(context_);
    context_.check_size(list.size, list.name);
    apply_conventions();
    targets_.emplace(list);
    for (const auto& command : list.commands) {
      if (const auto* const draw = std::get_if<DrawCommand>(&command)) prepare_draw(*draw);
    }
    check_errors("preparing the draws");
  }

  void render_frame(std::vector<Image>& readbacks) override {
    const ScopedContext current(context_);
    const auto* const first_clear = list_.commands.empty() ? nullptr : std::get_if<ClearCommand>(list_.commands.data());
    ClearCommand initial = {Vec4(), 1, 0};
    if (first_clear != nullptr && first_clear->color) initial.color.reset();
    if (first_clear != nullptr && first_clear->depth) initial.depth.reset();
    if (first_clear != nullptr && first_clear->stencil) initial.stencil.reset();
    targets_.value().clear_attachments(initial);
    std::size_t draw_index = 0, readback_count = 0;
    for (const auto& command : list_.commands) {
      if (const auto* const clear = std::get_if<ClearCommand>(&command)) {
        targets_->clear_attachments(*clear);
      } else if (const auto* const read = std::get_if<ReadCommand>(&command)) {
        if (readbacks.size() == readback_count) readbacks.emplace_back();
        targets_->read_attachment(*read, readbacks[readback_count++]);
      } else {
        submit_draw(std::get<DrawCommand>(command), draws_[draw_index++]);
      }
    }
    readbacks.resize(readback_count);
    glFinish();
    check_errors("drawing");
  }

 private:
  struct PreparedDraw {
    const Program& program;
    Handle vertex_array;
    std::map<GLuint, Handle> block_buffers;
  };

  void apply_conventions() const {
    const DrawConventions& conventions = list_.conventions;
    glEnable(GL_POINT_SPRITE);
    glPointParameteri(GL_POINT_SPRITE_COORD_ORIGIN, conventions.is_bottom_up ? GL_UPPER_LEFT : GL_LOWER_LEFT);
    if (!conventions.has_zero_to_one_depth) return;
    require_extension("GL_ARB_clip_control", "a clip depth of 0..w");
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
  }

  const Program& compile_program(const ShaderProgram& source) {
    if (const auto entry = programs_.find(&source); entry != programs_.end()) return entry->second;
    const ShaderInterface& fragment = source.fragment.get_interface();
    std::vector<std::string> vertex_units(std::from_range, source.vertex.get_opengl_units());
    if (list_.conventions.negates_y()) negate_clip_y(vertex_units);
    const std::span<const std::string> fragment_units = source.fragment.get_opengl_units();
    if (fragment.has_upper_left_origin && !list_.conventions.is_bottom_up) {
      throw InputError("{}: origin_upper_left is not supported by OpenGL in a top-down framebuffer, which implies it.",
                       source.fragment.get_name());
    }
    return programs_.try_emplace(&source, vertex_units, fragment_units, list_unlocated_outputs(fragment)).first->second;
  }

  void prepare_draw(const DrawCommand& draw) {
    const Program& program = compile_program(*draw.program);
    PreparedDraw& prepared = draws_.emplace_back(program, vertex_bindings_.make_vertex_array(draw, program));
    BlockContents blocks;
    for_each_stage(draw, [&](const Shader& shader, const ShaderValues& values) {
      for (const ShaderInterface::Uniform& uniform : shader.get_interface().uniforms) {
        if (!uniform.block.empty()) write_block_member(program, uniform, values.get_uniform_words(uniform), blocks);
      }
    });
    for (const auto& [index, words] : blocks) {
      glUniformBlockBinding(program.get_handle(), index, index);
      glBindBuffer(GL_UNIFORM_BUFFER, prepared.block_buffers.try_emplace(index, Handle::kBuffer).first->second);
      glBufferData(GL_UNIFORM_BUFFER, 4 * std::ssize(words), words.data(), GL_STATIC_DRAW);
    }
  }

  /// A texture object holds its sampler state, so each combination is uploaded.
  GLuint get_texture(const TextureBinding& binding, const Shader& shader, bool is_shadow) {
    SamplerState state = binding.sampler;
    // Only shadow2D() and its family return a swizzled vector.
    const std::string& source = shader.get_opengl_source();
    if (is_shadow && !source.contains("shadow1D") && !source.contains("shadow2D"))
      state.swizzle = SamplerState().swizzle;
    for (const UploadedTexture& uploaded : textures_[binding.texture.get()]) {
      if (uploaded.state == state && uploaded.is_shadow == is_shadow) return uploaded.handle;
    }
    const UploadedTexture& uploaded =
        textures_[binding.texture.get()].emplace_back(upload_layered_texture(*binding.texture), state, is_shadow);
    set_sampler_state(*binding.texture, state, is_shadow);
    return uploaded.handle;
  }

  void submit_draw(const DrawCommand& draw, const PreparedDraw& prepared) {
    const Program& program = prepared.program.use_program();
    int unit = 0;
    for_each_stage(draw, [&](const Shader& shader, const ShaderValues& values) {
      for (const ShaderInterface::Uniform& uniform : shader.get_interface().uniforms) {
        if (uniform.block.empty() && uniform.is_used)
          set_uniform_words(program.get_location(uniform.name.c_str()), uniform, values.get_uniform_words(uniform));
      }
      for (const ShaderInterface::SamplerUniform& sampler : shader.get_interface().samplers) {
        if (!sampler.is_used) continue;
        program.bind_texture(sampler.name.c_str(), unit++,
                             get_texture(*draw.find_texture(sampler.name), shader, sampler.is_shadow), 0,
                             get_texture_target(sampler.target));
      }
    });
    for (const auto& [index, buffer] : prepared.block_buffers) glBindBufferBase(GL_UNIFORM_BUFFER, index, buffer);
    apply_render_state(draw.state, list_);
    if (std::ranges::count(draw.program->vertex.get_interface().outputs, "gl_PointSize",
                           &ShaderInterface::Output::name) == 0)
      glDisable(GL_PROGRAM_POINT_SIZE);
    glBindVertexArray(prepared.vertex_array);
    set_constant_color(draw);
    static_assert(static_cast<GLenum>(Topology::kPolygon) == GL_POLYGON);
    const auto mode = static_cast<GLenum>(draw.state.topology);
    const auto count = static_cast<GLsizei>(draw.count), instance_count = static_cast<GLsizei>(draw.instance_count);
    if (!draw.indices) return glDrawArraysInstanced(mode, static_cast<GLint>(draw.first), count, instance_count);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes a buffer offset as a pointer.
    const auto* const offset = reinterpret_cast<const void*>(sizeof(std::uint32_t) * draw.first);
    glDrawElementsInstanced(mode, count, GL_UNSIGNED_INT, offset, instance_count);
  }

  struct UploadedTexture {
    Handle handle;
    SamplerState state;
    bool is_shadow;
  };

  const CommandList& list_;
  Context context_;
  std::optional<DrawTargets> targets_;
  std::map<const ShaderProgram*, Program> programs_;
  std::map<const LayeredTexture*, std::vector<UploadedTexture>> textures_;
  VertexBindings vertex_bindings_;
  std::deque<PreparedDraw> draws_;
};

}  // namespace
}  // namespace gl

std::unique_ptr<DrawRenderer> make_gl_renderer(const CommandList& list, const std::string& device) {
  check_command_list(list);
  return std::make_unique<gl::GlRenderer>(list, device);
}

}  // namespace texkiln
