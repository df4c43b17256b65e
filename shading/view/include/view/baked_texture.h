#pragma once

#include <vector>

#include "runtime/shading_batch.h"

namespace texkiln {

/// Appends one TextureUse to `uses` for each tile of `texture`.
void append_texture_uses(const BakedTexture& texture, bool srgb, std::vector<TextureUse>& uses);

/// Samples and caches like an ordinary batch texture, but clamps the mip level to BakedTexture::kCoarsestLevel.
Channels sample_tile(ShadingBatch& batch, const TextureUse& use);

/// Samples the nearest UDIM tile for each lane. `texture` must have at least one tile.
Channels sample_baked(ShadingBatch& batch, const BakedTexture& texture, bool srgb);

}  // namespace texkiln
