#include "programmable/vertex_stage.h"

#include <algorithm>
#include <bit>

namespace texkiln {
namespace {

/// The padding keeps the channels out of each other's cache sets.
constexpr std::size_t kChannelStride = VertexStage::kBatchSize + kBlockTexels;

}  // namespace

float* VertexStage::allocate_channel() { return &channels_[channel_count_++ * kChannelStride]; }

ShaderLanes::Input VertexStage::fetch_input(const PreparedDraw& draw, const ShaderInterface::Input& input,
                                            std::size_t count) {
  if (!input.is_used) return {};
  if (input.name == "gl_VertexID") return {{reinterpret_cast<const float*>(vertex_ids_.data())}};
  if (input.name == "gl_InstanceID") return {{reinterpret_cast<const float*>(instance_ids_.data())}};
  const VertexAttribute* const attribute = draw.command.find_attribute(input.name);
  ShaderLanes::Input fetched;
  for (int component = 0; component < input.type.row_count; ++component) {
    float* const channel = allocate_channel();
    fetched.value[component] = channel;
    if (attribute == nullptr || component >= attribute->component_count) {
      std::fill_n(channel, count, std::bit_cast<float>(encode_scalar(component == 3 ? 1 : 0, input.type.scalar)));
      continue;
    }
    const std::uint32_t* const words = attribute->words->data() + component;
    const std::size_t stride = attribute->component_count;
    const std::uint32_t divisor = attribute->divisor;
    for (std::size_t k = 0; k < count; ++k)
      channel[k] = std::bit_cast<float>(words[stride * (divisor == 0 ? vertex_ids_[k] : instance_ids_[k] / divisor)]);
  }
  return fetched;
}

void VertexStage::write_records(PreparedDraw& draw, std::size_t first, std::size_t count) const {
  const std::size_t stride = draw.program.fields.size();
  float* out = &draw.records[first * stride];
  for (const LinkedProgram::RecordField& field : draw.program.fields) {
    const auto write_field = [&](const auto& get_value) {
      for (std::size_t k = 0; k < count; ++k) out[k * stride] = get_value(k);
    };
    const float* const source = field.output < 0 ? nullptr : outputs_[field.output][field.component];
    if (source == nullptr) {
      write_field([](std::size_t /*index*/) { return 0.0F; });
    } else if (field.clip_plane >= 0) {
      const Vec4 plane = draw.state.compatibility.clip_planes[field.clip_plane];
      const auto [x, y, z, w] = outputs_[field.output];
      write_field([&](std::size_t k) { return plane.x * x[k] + plane.y * y[k] + plane.z * z[k] + plane.w * w[k]; });
    } else if (field.is_clamped) {
      write_field([&](std::size_t k) { return source[k] > 0 ? std::min(source[k], 1.0F) : 0; });
    } else {
      write_field([&](std::size_t k) { return source[k]; });
    }
    ++out;
  }
}

void VertexStage::shade_vertices(PreparedDraw& draw, std::size_t first, std::size_t count) {
  std::size_t instance = first / draw.vertices.count, vertex = first % draw.vertices.count;
  for (std::size_t k = 0; k < count; ++k) {
    vertex_ids_[k] = draw.vertices.first + vertex;
    instance_ids_[k] = instance;
    if (++vertex < draw.vertices.count) continue;
    vertex = 0;
    ++instance;
  }
  const ShaderInterface& interface = draw.command.program->vertex.get_interface();
  channels_.resize(
      std::max(channels_.size(), 4 * (interface.inputs.size() + interface.outputs.size()) * kChannelStride));
  channel_count_ = 0;
  inputs_.clear();
  for (const ShaderInterface::Input& input : interface.inputs) inputs_.push_back(fetch_input(draw, input, count));
  outputs_.assign(interface.outputs.size(), {});
  for (std::size_t k = 0; k < outputs_.size(); ++k)
    std::generate_n(outputs_[k].begin(), interface.outputs[k].type.row_count, [&] { return allocate_channel(); });

  std::array<LaneMask, kBatchSize / kBlockTexels> masks{};
  const std::size_t block_count = (count + kBlockTexels - 1) / kBlockTexels;
  masks.fill(kAllLanes);
  masks[block_count - 1] >>= block_count * kBlockTexels - count;
  draw.vertex_kernel.shade_lanes(
      draw.vertex_values,
      {.active_masks = std::span(masks).first(block_count), .inputs = inputs_, .outputs = outputs_});
  write_records(draw, first, count);
}

}  // namespace texkiln
