#include "texkiln/kernel.h"

#include "runtime/shading_batch.h"
#include "texkiln/error.h"

namespace texkiln {

KernelBatch::KernelBatch(ShadingBatch& batch, int channel_count) : batch_(batch) {
  for (int k = 0; k < channel_count; ++k) outputs_[k] = batch.allocate_channel();
}

int KernelBatch::count() const { return batch_.get_blocks().get_value_count(); }
Channels KernelBatch::position(Derivative derivative) { return batch_.compute_world_position(derivative); }
Channels KernelBatch::normal(Derivative derivative) { return batch_.interpolate_normal(derivative); }
Channels KernelBatch::color() { return batch_.interpolate_color(); }
Texel KernelBatch::texel(int lane) const { return batch_.get_texel(lane); }

Channels KernelBatch::uv(int uv_set, Derivative derivative) {
  if (uv_set < 0 || uv_set >= kMaxUvSets)
    throw InputError("a kernel requested the out-of-range UV set " + std::to_string(uv_set) + ".");
  return batch_.interpolate_uv(uv_set, derivative);
}

Map kernel_map(std::string name, int channel_count, MapKind kind, std::function<void(KernelBatch&)> kernel) {
  const bool is_valid = kind == MapKind::kData    ? channel_count == 1 || channel_count == 3 || channel_count == 4
                        : kind == MapKind::kColor ? channel_count == 3 || channel_count == 4
                                                  : kind == MapKind::kDirection && channel_count == 3;
  if (!is_valid)
    throw InputError(name +
                     ": the channel count must be 1, 3 or 4 for data, 3 or 4 for colour, and 3 for a direction.");
  Map map = {.name = std::move(name), .channels = channel_count, .kind = kind, .needed = Map::kNormals};
  map.shade = [channel_count, kernel = std::move(kernel)](ShadingBatch& batch, Depth /*depth*/) {
    KernelBatch kernel_batch(batch, channel_count);
    kernel(kernel_batch);
    return Channels{kernel_batch.output(0), kernel_batch.output(1), kernel_batch.output(2), kernel_batch.output(3)};
  };
  return map;
}

}  // namespace texkiln
