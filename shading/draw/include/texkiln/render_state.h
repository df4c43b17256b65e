// The fixed-function state of a draw, as OpenGL and Vulkan define it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "texkiln/linear.h"
#include "texkiln/sampler_state.h"

namespace TEXKILN_API texkiln {

enum class Topology : std::uint8_t {
  kPoints,
  kLines,
  kLineLoop,
  kLineStrip,
  kTriangles,
  kTriangleStrip,
  kTriangleFan,
  kQuads,
  kQuadStrip,
  kPolygon,
};

enum class CullMode : std::uint8_t { kNone, kFront, kBack };
enum class PolygonMode : std::uint8_t { kPoint, kLine, kFill };

enum class StencilOp : std::uint8_t {
  kKeep,
  kZero,
  kReplace,
  kIncrement,
  kDecrement,
  kInvert,
  kIncrementWrap,
  kDecrementWrap,
};

struct StencilState {
  CompareOp compare = CompareOp::kAlways;  // Of the reference with the stored value.
  StencilOp fail = StencilOp::kKeep, depth_fail = StencilOp::kKeep, pass = StencilOp::kKeep;
  std::uint8_t reference = 0, compare_mask = 255, write_mask = 255;
};

/// Each odd factor is one minus the factor before it.
enum class BlendFactor : std::uint8_t {
  kZero,
  kOne,
  kSourceColor,
  kOneMinusSourceColor,
  kDestinationColor,
  kOneMinusDestinationColor,
  kSourceAlpha,
  kOneMinusSourceAlpha,
  kDestinationAlpha,
  kOneMinusDestinationAlpha,
  kConstantColor,
  kOneMinusConstantColor,
  kConstantAlpha,
  kOneMinusConstantAlpha,
  kSourceAlphaSaturate,
};

enum class BlendOp : std::uint8_t { kAdd, kSubtract, kReverseSubtract, kMin, kMax };

struct BlendState {
  struct Equation {
    BlendFactor source = BlendFactor::kOne, destination = BlendFactor::kZero;
    BlendOp op = BlendOp::kAdd;
  };
  Equation color, alpha;
  Vec4 constant;
};

/// In framebuffer coordinates: y counts from the first row.
struct PixelRectangle {
  int x = 0, y = 0, width = 0, height = 0;
};

inline constexpr int kMaxClipDistances = 8;

/// The state of OpenGL's compatibility profile.
struct CompatibilityState {
  Matrix projection, model_view;
  std::array<Vec4, kMaxClipDistances> clip_planes{};  // For a vertex shader that does not write gl_ClipDistance.
  bool has_flat_shading = false, has_two_sided_color = false;
};

struct RenderState {
  Topology topology = Topology::kTriangles;
  bool is_first_vertex_provoking = false;
  std::uint8_t clip_distance_mask = 0;  // Bit k enables gl_ClipDistance[k].
  std::optional<PixelRectangle> viewport, scissor;
  std::array<float, 2> depth_range = {0, 1};
  bool depth_clamp = false;
  CullMode cull = CullMode::kNone;
  bool is_front_clockwise = false;  // As seen in the image.
  PolygonMode polygon_mode = PolygonMode::kFill;
  bool has_program_point_size = true;  // If false, or if gl_PointSize is not written, points are one pixel wide.
  float line_width = 1;
  float depth_bias_slope = 0, depth_bias_units = 0;

  bool sample_shading = false;
  std::uint32_t sample_mask = ~0U;
  std::optional<CompareOp> depth_test;  // If unset, depth is not written either.
  bool depth_write = true;
  std::optional<std::array<StencilState, 2>> stencil;  // Front, then back.
  std::optional<BlendState> blend;                     // For every target that is not an integer one.
  std::uint8_t color_mask = 15;                        // One bit per channel.
  CompatibilityState compatibility;
};

}  // namespace TEXKILN_API texkiln
