// Commands for a programmable pipeline, in a form that the CPU and any graphics API can execute. See docs/draw.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "texkiln/layered_texture.h"
#include "texkiln/render_state.h"
#include "texkiln/shader.h"

namespace TEXKILN_API texkiln {

inline constexpr int kMaxDrawSize = 16384, kMaxColorTargets = 8;
/// Summed over all draws and instances.
inline constexpr std::int64_t kMaxDrawVertices = 1 << 26;
/// Summed over all readbacks.
inline constexpr std::int64_t kMaxReadbackPixels = 1 << 29;

/// The defaults are OpenGL's.
struct DrawConventions {
  bool is_bottom_up = true;            // The framebuffer's first row, where gl_FragCoord.y is 0.5, is the bottom one.
  bool is_clip_y_up = true;            // y = +w is at the top of the image.
  bool has_zero_to_one_depth = false;  // The near plane is z = 0, instead of z = -w.

  /// Returns whether y = +w maps to the framebuffer's first row.
  bool negates_y() const { return is_bottom_up != is_clip_y_up; }
};

struct TargetFormat {
  TexelFormat texel;                                       // Of 1 or 4 channels.
  bool srgb = false;                                       // For Depth::kUint8 with 4 channels.
  ShaderType::Scalar scalar = ShaderType::Scalar::kFloat;  // Integers have 32 bits, and are bit-cast to Depth::kFloat.

  bool is_integer() const { return scalar != ShaderType::Scalar::kFloat; }
  /// Returns the channels of a readback as stored: from 0 to 1 if they are normalized. Grey has only the first.
  std::array<double, 4> load_pixel(const Image& image, int x, int y) const;
};

struct TextureBinding {
  std::string name;  // Of the sampler uniform.
  std::shared_ptr<const LayeredTexture> texture;
  SamplerState sampler;
};

/// The VertexAttribute::divisor of an attribute that has one element.
inline constexpr int kConstantDivisor = INT32_MAX;

struct VertexAttribute {
  std::string name;  // Of one of the vertex shader's ShaderInterface::inputs.
  int component_count = 4;
  int divisor = 0;  // 0: one element per vertex. Otherwise one per that many instances.
  std::shared_ptr<const std::vector<std::uint32_t>> words;  // The bits of each component, in the input's scalar type.
};

struct ShaderProgram {
  Shader vertex, fragment;
};

struct DrawCommand {
  explicit DrawCommand(std::shared_ptr<const ShaderProgram> shader_program);

  /// Sets the uniform or the array element `name` in each stage that declares it, and returns whether one does. Throws
  /// InputError if `values` has another number of components.
  bool set_uniform(std::string_view name, std::span<const double> values);
  const TextureBinding* find_texture(std::string_view name) const;
  const VertexAttribute* find_attribute(std::string_view name) const;

  std::shared_ptr<const ShaderProgram> program;
  ShaderValues vertex_values, fragment_values;  // Only their uniforms are read.
  std::vector<TextureBinding> textures;
  std::vector<VertexAttribute> attributes;                    // An input without one is (0, 0, 0, 1).
  std::shared_ptr<const std::vector<std::uint32_t>> indices;  // May be null.
  std::uint32_t first = 0, count = 0;                         // Of the indices, or else of the vertices.
  std::uint32_t instance_count = 1;
  RenderState state;
};

/// Clears all pixels of all targets, regardless of any draw's state.
struct ClearCommand {
  std::optional<Vec4> color;  // Linear; rounded towards zero for an integer target.
  std::optional<float> depth;
  std::optional<std::uint8_t> stencil;
};

/// Reads a whole attachment. Multisampled colours are averaged in linear space; other values are those of sample 0.
struct ReadCommand {
  enum class Attachment : std::uint8_t { kColor, kDepth, kStencil };
  Attachment attachment = Attachment::kColor;
  int target = 0;
};

/// The framebuffer has a 32-bit float depth buffer and an 8-bit stencil buffer. It starts with colour 0, depth 1 and
/// stencil 0.
struct CommandList {
  std::string name;  // For error messages.
  Size size;
  int samples = 1;  // 1, 2, 4, 8 or 16, at Vulkan's standard locations.
  DrawConventions conventions;
  std::vector<TargetFormat> targets = {{}};
  std::vector<std::variant<ClearCommand, DrawCommand, ReadCommand>> commands;

  /// Depth is a float, and stencil an 8-bit integer.
  TargetFormat get_format(const ReadCommand& read) const;
};

/// Throws InputError if `list` exceeds a limit, reads outside an array, or lacks a texture or a varying.
void check_command_list(const CommandList& list);

/// Returns the colour target that fragment shader output `index` is written to, or -1. gl_FragColor is written to every
/// target, and returns 0.
int get_target_index(const ShaderInterface& fragment, std::size_t index);

/// Returns the RenderState::clip_distance_mask that enables each distance that `vertex` writes.
std::uint8_t get_clip_distance_mask(const ShaderInterface& vertex);

/// Executes one CommandList, which must outlive it.
class DrawRenderer {
 public:
  virtual ~DrawRenderer() = default;

  /// Sets one image per ReadCommand, with the framebuffer's first row first, and reuses their memory.
  virtual void render_frame(std::vector<Image>& readbacks) = 0;
};

/// Compiles the shaders and converts the textures. Throws InputError and MachineError.
std::unique_ptr<DrawRenderer> make_cpu_renderer(const CommandList& list, const Compute& compute = {});

/// As make_cpu_renderer(), on an OpenGL driver with a compatibility profile. See choose_gl_device() for `device`.
std::unique_ptr<DrawRenderer> make_gl_renderer(const CommandList& list, const std::string& device = {});

}  // namespace TEXKILN_API texkiln
