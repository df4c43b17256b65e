#include "programmable/fragment_stage.h"

#include <cstring>

#include "programmable/output_merger.h"

namespace texkiln {

FragmentStage::FragmentStage(const CommandList& list, TileFramebuffer& framebuffer, Simd simd) : simd_(simd) {
  batch.list = &list;
  batch.framebuffer = &framebuffer;
}

void FragmentStage::begin_draw(const PreparedDraw& draw, const DrawPerturbation& perturbation) {
  batch.perturbation = &perturbation;
  batch.framebuffer->prepare_attachments(draw.state.depth_test.has_value(), draw.state.stencil.has_value());
  setup_slot = ~0U;
  if (std::exchange(batch.draw, &draw) == &draw) return;
  const LinkedProgram& program = draw.program;
  const ShaderInterface& interface = draw.command.program->fragment.get_interface();
  batch.replaces_overlaps =
      batch.list->samples == 1 && !draw.state.blend && !interface.uses_discard && !program.has_late_tests;
  setup.varyings.resize(program.varyings.size());
  const std::size_t channel_count = batch.get_output_channel(4 * static_cast<int>(interface.outputs.size()));
  if (channel_count > channel_capacity_) {
    // Inactive lanes are computed too, and must not hold denormals, which are slow.
    const std::size_t bytes = channel_count * FragmentBatch::kChannelStride * sizeof(float);
    batch.channels.reserve_bytes(bytes);
    std::memset(batch.channels.data(), 0, bytes);
    channel_capacity_ = channel_count;
  }
  inputs_.assign(program.inputs.size(), {});
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    for (int k = 0; k < 4; ++k) {
      const int channel = program.inputs[index].channels[k];
      if (channel < 0) continue;
      inputs_[index].value[k] = batch.get_channel(channel);
      if (!program.inputs[index].has_derivatives) continue;
      inputs_[index].ddx[k] = batch.get_channel(channel + 1);
      inputs_[index].ddy[k] = batch.get_channel(channel + 2);
    }
  }
  outputs_.assign(interface.outputs.size(), {});
  for (int index = 0; index < std::ssize(outputs_); ++index) {
    for (int k = 0; k < interface.outputs[index].type.row_count; ++k)
      outputs_[index][k] = batch.get_channel(batch.get_output_channel(4 * index + k));
  }
}

void FragmentStage::add_fragments(const RasterizedBlocks& blocks) { interpolate_fragments(blocks, *this, simd_); }

void FragmentStage::flush_batch() {
  if (batch.count == 0) return;
  const PreparedDraw& draw = *batch.draw;
  const auto get_vector = [&](int first) {
    return Channels{batch.get_channel(first), batch.get_channel(first + 1), batch.get_channel(first + 2),
                    batch.get_channel(first + 3)};
  };
  const auto get_integers = [&](int channel) {
    return reinterpret_cast<const std::int32_t*>(batch.get_channel(channel));
  };
  const ShaderLanes lanes = {.active_masks = std::span(batch.lanes).first(batch.count),
                             .inputs = inputs_,
                             .frag_coord = get_vector(LinkedProgram::kFragCoord),
                             .primitive_id = get_integers(LinkedProgram::kPrimitiveId),
                             .outputs = outputs_,
                             .surviving_lanes = batch.surviving_lanes,
                             .is_back_facing = get_integers(LinkedProgram::kBackFacing),
                             .frag_coord_ddx = get_vector(LinkedProgram::kFragCoordDdx),
                             .frag_coord_ddy = get_vector(LinkedProgram::kFragCoordDdy)};
  if (batch.perturbation->shade_lanes) {
    batch.perturbation->shade_lanes(draw.fragment_kernel, draw.fragment_values, lanes);
  } else {
    draw.fragment_kernel.shade_lanes(draw.fragment_values, lanes);
  }
  merge_fragments(batch, simd_);
  batch.count = 0;
  batch.open_entries = {};
}

}  // namespace texkiln
