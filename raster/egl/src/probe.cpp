#include "egl/program.h"
#include "texkiln/gl_device.h"

namespace texkiln {
namespace {

constexpr std::string_view kPrimitiveIdShader =
    "out uvec4 number;\nvoid main() { number = uvec4(gl_PrimitiveID + 1); }";

}  // namespace

struct GlProbe::State {
  gl::Context context;
  gl::ProgramCache programs;

  explicit State(const std::string& device) : context(device) {}

  template <typename T>
  std::vector<T> render_pixels(std::span<const Vec4> vertices, Size size, gl::TextureFormat format,
                               std::string_view fragment_shader) {
    gl::VertexArray vertex_array;
    vertex_array.add_attribute(0, vertices);
    const gl::Texture texture(size, format);
    const gl::Framebuffer framebuffer({{&texture}});
    framebuffer.clear_colors();
    programs.use_program({gl::assemble_shader({gl::kPassthroughVertexShader}), gl::assemble_shader({fragment_shader})});
    vertex_array.draw_triangles(0, vertices.size() / 3);
    std::vector<T> pixels(static_cast<std::size_t>(size.width) * size.height);
    gl::read_texture(texture, pixels.data(), size.width * sizeof(T));
    return pixels;
  }
};

GlProbe::GlProbe(const std::string& device) : state_(std::make_unique<State>(device)) {}

GlProbe::~GlProbe() = default;

const GlDevice& GlProbe::device() const { return state_->context.get_device(); }

GlCoverage GlProbe::draw(std::span<const Vec4> vertices, Size size) {
  state_->context.check_size(size, "the image");
  const gl::ScopedContext current(state_->context);
  GlCoverage coverage = {size};
  coverage.triangles =
      state_->render_pixels<std::uint32_t>(vertices, size, gl::get_uint_format({1, Depth::kFloat}), kPrimitiveIdShader);
  const gl::ScopedAdditiveBlend blend;
  coverage.hits = state_->render_pixels<std::uint8_t>(vertices, size, gl::get_float_format({1, Depth::kUint8}),
                                                      gl::kFragmentCountShader);
  return coverage;
}

}  // namespace texkiln
