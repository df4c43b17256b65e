// Connects the stages of one draw. Each shaded vertex is a record of floats that starts with its clip position.
#pragma once

#include <array>
#include <vector>

#include "texkiln/command_list.h"

namespace texkiln {

/// The largest point size and line width.
inline constexpr float kMaxPrimitiveWidth = 255;

struct LinkedProgram {
  /// One float of the vertex record.
  struct RecordField {
    int output = -1, component = 0;  // Of the vertex shader. The field is 0 if there is no such output.
    bool is_clamped = false;         // To 0..1, as the built-in colours are.
    int clip_plane = -1;             // If set, the field is the dot product of this plane with the whole output.
  };
  /// One component of a fragment shader input. Its derivatives, if needed, are in the next two channels.
  struct Varying {
    std::array<int, 2> fields;  // For front and back faces.
    int channel;
    bool has_derivatives;
  };
  /// The varyings `first` to `end`, which share their barycentrics.
  struct VaryingGroup {
    ShaderInterface::Interpolation interpolation;
    bool is_centroid;
    bool has_derivatives = false;
    std::size_t first = 0, end = 0;
  };
  /// The first channels of the fragment stage. The varyings follow.
  enum SystemChannel : std::uint8_t {
    kFragCoord = 0,
    kFragCoordDdx = 4,
    kFragCoordDdy = 8,
    kPrimitiveId = 12,
    kBackFacing,
    kSampleId,
    kSampleMaskIn,
    kSamplePosition,
    kPointCoord = kSamplePosition + 2,  // s and its two derivatives, then t and its.
    kSystemChannelCount = kPointCoord + 6,
  };
  struct InputChannels {
    std::array<int, 4> channels = {-1, -1, -1, -1};
    bool has_derivatives = false;
  };

  std::vector<RecordField> fields;
  int point_size_field = -1;
  std::vector<int> clip_fields, cull_fields;

  std::vector<Varying> varyings;
  std::vector<VaryingGroup> groups;
  std::vector<InputChannels> inputs;  // Parallel to those of the fragment shader.
  int channel_count = kSystemChannelCount;
  bool has_system_inputs = false;
  bool is_per_sample = false;

  /// For each target and channel, 4 * output + component of the fragment shader, or -1.
  std::vector<std::array<int, 4>> target_sources;
  int depth_output = -1, sample_mask_output = -1;
  bool has_late_tests = false;  // The depth and stencil tests follow the fragment shader.
};

/// Throws InputError if the stages do not match each other or the targets.
LinkedProgram link_program(const DrawCommand& draw, const CommandList& list);

/// The vertices that a draw shades for each instance.
struct VertexRange {
  std::size_t first = 0, count = 0;
};
VertexRange get_vertex_range(const DrawCommand& draw);

}  // namespace texkiln
