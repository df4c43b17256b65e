// User shaders, JIT-compiled for the CPU. docs/shader-language.md describes the language and its results.
// The caller binds the inputs to a mesh and the outputs to images.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/material.h"
#include "texkiln/sampler_state.h"
#include "texkiln/tile.h"

namespace TEXKILN_API texkiln {

class Texture;
struct SampleBlock;
struct SampledTexture;
struct TextureView;
namespace glsl {
struct Translation;
class JitFunction;
}  // namespace glsl

enum class ShaderStage : std::uint8_t { kVertex, kFragment };

struct ShaderSource {
  /// A GLSL, Shadertoy GLSL or SPIR-V file; the format is detected from the content.
  std::filesystem::path path;
  /// Returns the contents of `path` or of a file that it includes, or throws InputError.
  std::function<std::string(const std::filesystem::path&)> read;
  std::vector<std::string> defines;  // NAME or NAME=VALUE.
  ShaderStage stage = ShaderStage::kFragment;
  std::vector<std::filesystem::path> linked_paths;  // Further GLSL compilation units of the stage.
};

/// A scalar, a vector or a matrix.
struct ShaderType {
  enum class Scalar : std::uint8_t { kFloat, kInt, kUint, kBool };
  Scalar scalar = Scalar::kFloat;
  int row_count = 1, column_count = 1;

  int get_component_count() const { return row_count * column_count; }
  /// Returns the GLSL type name, such as "vec3".
  std::string get_glsl_name() const;
};

/// Converts `value` to the bits of a `scalar`. Integers wrap.
std::uint32_t encode_scalar(double value, ShaderType::Scalar scalar);

/// A shader's reflection data. Structs and arrays are flattened and named as in OpenGL: `lights[1].color`, and
/// `Block.member` for a member of a block that has an instance name.
struct ShaderInterface {
  enum class Interpolation : std::uint8_t { kDefault, kSmooth, kFlat, kNoPerspective };
  enum class Sampling : std::uint8_t { kCenter, kCentroid, kSample };
  /// An input or an output: a scalar or a vector. Each column of a matrix is one, named as an array element. Built-in
  /// variables are listed if they are used, except for those that ShaderLanes has members for.
  struct Variable {
    std::string name;
    ShaderType type;
    std::string link_name;  // Matches the stages if they lack locations: `name`, with the name of any block.
    int location = -1, component = 0;
    Interpolation interpolation = Interpolation::kDefault;
    Sampling sampling = Sampling::kCenter;
    bool is_used = false;  // An input is read, or an output is written.
    bool needs_derivatives = false;

    bool is_built_in_color() const { return name == "gl_Color" || name == "gl_SecondaryColor"; }
    bool is_built_in() const { return name.starts_with("gl_"); }
  };
  using Input = Variable;
  using Output = Variable;
  struct Uniform {
    std::string name;
    std::string instance_name;  // The name in the shader's source, if it differs from `name`.
    std::string block;          // Empty outside blocks.
    ShaderType type;
    int element_count = 1;  // Arrays of scalars, vectors and matrices are not flattened.
    bool has_default = false;
    std::uint32_t first_word = 0;
    bool is_used = false;
    int binding = -1;  // Of its block.
  };
  struct SamplerUniform {
    std::string name;
    bool is_used = false;
    TextureTarget target = TextureTarget::k2d;
    ShaderType::Scalar scalar = ShaderType::Scalar::kFloat;
    bool is_shadow = false;
    int binding = -1;

    /// Returns the GLSL type name, such as "usampler2DArray".
    std::string get_glsl_name() const;
  };

  std::vector<Input> inputs;
  std::vector<Output> outputs;  // By location, then by name.
  std::vector<Uniform> uniforms;
  std::vector<SamplerUniform> samplers;
  bool uses_discard = false;
  bool uses_derivative_functions = false;  // dFdx(), dFdy() or fwidth().
  bool uses_frag_coord = false;
  bool uses_frag_coord_depth = false;  // gl_FragCoord.z or .w.
  bool uses_primitive_id = false;
  bool uses_front_facing = false;
  bool has_early_fragment_tests = false;
  bool has_upper_left_origin = false;  // Declared for gl_FragCoord, or implied by Vulkan.
  bool has_integer_pixel_center = false;
  /// If true, iResolution must be set, and textures must be stored bottom row first.
  bool is_shadertoy = false;
};

/// Returns the index of the output of `vertex` that a fragment shader's `input` reads on a front or a back face: by
/// location, and else by name. Returns -1 if there is none. Throws InputError if their types differ.
int find_vertex_output(const ShaderInterface& vertex, const ShaderInterface::Input& input, bool is_back_facing = false);

/// A validated shader, translated to an IR that is independent of the SIMD target. Copies share the IR.
class Shader {
 public:
  /// Throws InputError, with file and line.
  explicit Shader(const ShaderSource& source);

  const std::string& get_name() const;
  const ShaderInterface& get_interface() const;
  /// Returns the shader as self-contained GLSL for an OpenGL driver. Throws InputError for SPIR-V and for
  /// Vulkan GLSL.
  const std::string& get_opengl_source() const;
  /// As get_opengl_source(), for each compilation unit.
  std::span<const std::string> get_opengl_units() const;

 private:
  friend class ShaderValues;
  friend class ShaderKernel;
  std::shared_ptr<const glsl::Translation> translation_;
};

/// A shader's uniform values, initialized to their defaults or 0, and its texture bindings.
class ShaderValues {
 public:
  explicit ShaderValues(Shader shader);
  ShaderValues(const ShaderValues&);
  ShaderValues& operator=(const ShaderValues&);
  ~ShaderValues();

  /// Parses and sets a uniform. `name` is its name or instance name, or an element such as `weights[2]`. `text` holds
  /// one number per component in column-major order, or one to broadcast to a vector. Throws InputError.
  void set_uniform(std::string_view name, std::string_view text);
  /// Returns the uniform or the array element that set_uniform() would set.
  std::optional<ShaderInterface::Uniform> find_uniform(std::string_view name) const;
  /// Returns the bit pattern of each component, column-major, without padding. A bool is 0 or 1.
  std::span<const std::uint32_t> get_uniform_words(const ShaderInterface::Uniform& uniform) const;
  std::span<std::uint32_t> get_uniform_words(const ShaderInterface::Uniform& uniform);

  /// Binds `texture` to ShaderInterface::samplers[index]. `texture` must outlive its use.
  void set_texture(std::size_t index, const Texture& texture, const Sampler& sampler = {});
  void set_texture(std::size_t index, const TextureView& view);

 private:
  friend class ShaderKernel;
  Shader shader_;
  std::vector<std::uint32_t> words_;
  std::vector<SampledTexture> textures_;
};

/// Points to shade, in blocks of 16 lanes. Each array holds one component, 16 values for each block, at any alignment.
/// Inactive lanes may hold any input value, and their outputs are unspecified. Integers are bit-cast to float.
struct ShaderLanes {
  /// A null component defaults to that of (0, 0, 0, 1), and a null derivative to 0.
  struct Input {
    std::array<const float*, 4> value{};
    std::array<const float*, 4> ddx{}, ddy{};  // Derivatives per texel, to the right and down.
  };

  std::span<const LaneMask> active_masks;  // One mask per block, for at most kTileBlocks blocks.
  std::span<const Input> inputs;           // One for each of ShaderInterface::inputs.
  std::array<const float*, 4> frag_coord{};
  const std::int32_t* primitive_id = nullptr;
  std::span<const std::array<float*, 4>> outputs;  // One for each of ShaderInterface::outputs, with all its components.
  std::span<LaneMask> surviving_lanes;             // If not empty, receives the active lanes that were not discarded.
  /// If set, it replaces the texture sampler; see SampleBlockFunction.
  void (*read_block)(const SampledTexture*, SampleBlock*, std::uint32_t mode, std::uint32_t active_lanes) = nullptr;
  const std::int32_t* is_back_facing = nullptr;
  /// The derivatives of `frag_coord`. Null components default to those of (1, 0, 0, 0) and (0, 1, 0, 0).
  std::array<const float*, 4> frag_coord_ddx{}, frag_coord_ddy{};
  /// If odd, each float operation gets a pseudorandom error like a driver's. The first such run compiles that variant.
  std::uint32_t rounding_seed = 0;
  /// Required with a seed. Receives the bits of each lane's argument for is_chaotic_change().
  float* chaos_signatures = nullptr;
};

/// A signature sums the operands of floor(), fract(), sin() and the like, in units of 1/256. Returns whether rounding
/// errors moved them by so much of a period between two runs that the results are unrelated.
constexpr bool is_chaotic_change(std::uint32_t first_signature, std::uint32_t second_signature) {
  return std::min(first_signature - second_signature, second_signature - first_signature) > 32;
}

/// Which neighbour a finite difference reads. A block's lanes are 4x4 texels, row by row.
enum class DerivativeRule : std::uint8_t {
  kForward,  // The next texel.
  kQuad,     // The other texel of the 2x2 quad, as on a GPU.
};

/// A shader's JIT-compiled machine code. The first instance in a process loads LLVM.
class ShaderKernel {
 public:
  /// Throws MachineError if LLVM is missing, and InputError if this CPU lacks the target.
  ShaderKernel(Shader shader, Simd simd, DerivativeRule derivatives = DerivativeRule::kForward);

  /// Runs the shader on `lanes`. Thread-safe; call it within run_in_task_arena(). `values` must belong to the same
  /// Shader. Throws InputError if a used sampler has no texture or a loop exceeds the iteration limit.
  void shade_lanes(const ShaderValues& values, const ShaderLanes& lanes) const;

 private:
  void shade_perturbed(const ShaderValues& values, ShaderLanes lanes) const;

  Shader shader_;
  Simd simd_;
  DerivativeRule derivatives_;
  std::size_t scratch_bytes_;
  std::shared_ptr<const glsl::JitFunction> code_;
  struct PerturbedVariant;
  std::shared_ptr<PerturbedVariant> perturbed_;
};

}  // namespace TEXKILN_API texkiln
