#include "tile_renderer.h"

#include "material/material_maps.h"

namespace texkiln {
namespace {

constexpr TexelFormat kScalarFormat = {1, Depth::kFloat};

/// Returns a full tile of the background value for each channel.
std::vector<float> make_background_samples(const ViewOptions& options) {
  const auto [r, g, b, a] = options.shaded_background();
  std::vector<float> values;
  for (const float value : {r, g, b, a}) values.insert(values.end(), kTileTexels, value);
  return values;
}

}  // namespace

TileRenderer::TileRenderer(const SceneCache& resources, const ViewOptions& options, const PrimitiveAssembler& assembler)
    : options_(options),
      batch_(resources),
      visibility_(
          assembler,
          [this](const FragmentSource& surface, std::span<const Fragment> fragments, BlockMasks& passed) {
            batch_.for_each_batch(surface, fragments, nullptr, true, [&] { shader_->test_alpha(batch_, passed); });
          },
          resources.simd),
      color_(options.kind(), options.format(), options.is_averaged() ? options.background : Vec4{}, resources.simd),
      depth_(MapKind::kData, kScalarFormat, {options.depth_output == DepthOutput::kWindow ? 1.0F : 0.0F},
             resources.simd),
      ids_(MapKind::kId, kScalarFormat, {}, resources.simd),
      average_(options.kind(), options.format().channels, resources.simd) {
  if (options.samples > 1 && options.mixes_background()) background_ = make_background_samples(options);
  if (std::ranges::any_of(resources.scene.materials,
                          [&](const Material& material) { return is_blended(material, options); }))
    compositor_ = std::make_unique<LayerCompositor>();
}

void TileRenderer::for_each_batch(bool by_material, const std::function<void()>& shade) {
  batch_.for_each_batch(visibility_.get_surface(), visibility_.get_fragments(), &visibility_.get_coverage(),
                        by_material, shade);
}

void TileRenderer::draw_depth(const Tile& tile, Image& image) {
  depth_.begin_tile(tile, visibility_.get_coverage());
  if (options_.depth_output == DepthOutput::kDistance) {
    for_each_batch(false, [&] { depth_.store_values({shader_->compute_view_depth(batch_)}, batch_.get_blocks()); });
  } else {
    const BlockList list(visibility_.get_coverage(), batch_.scene_cache.simd);
    window_depths_.resize(list.get_value_count());
    for (int k = 0; k < list.get_value_count(); ++k) {
      window_depths_[k] =
          1 - visibility_.get_reversed_depth()[list.blocks[k / kBlockTexels] * kBlockTexels + k % kBlockTexels];
    }
    depth_.store_values({window_depths_.data()}, list);
  }
  depth_.write_to_image(image);
}

void TileRenderer::draw_ids(const Tile& tile, Image& image) {
  ids_.begin_tile(tile, visibility_.get_coverage());
  for_each_batch(false, [&] { ids_.store_values(shade_triangle_id(batch_, Depth::kFloat), batch_.get_blocks()); });
  ids_.write_to_image(image);
}

void TileRenderer::add_background(const BlockMasks& covered) {
  const float* const values = background_.data();
  for (BlockMasks& uncovered : sample_masks_) {
    for (int block = 0; block < kTileBlocks; ++block) uncovered[block] ^= covered[block];
    average_.accumulate_samples({values, values + kTileTexels, values + 2 * kTileTexels, values + 3 * kTileTexels},
                                BlockList(uncovered, batch_.scene_cache.simd));
  }
}

void TileRenderer::shade_sample(const std::function<void(const Channels&, const BlockList&)>& store) {
  if (!compositor_ || !visibility_.has_alpha_test())
    return for_each_batch(shader_->needs_material_batches(),
                          [&] { store(shader_->shade_batch(batch_), batch_.get_blocks()); });
  const BlockList covered(visibility_.get_coverage(), batch_.scene_cache.simd);
  if (covered.count > 0)
    store(compositor_->composite_layers(visibility_, batch_, *shader_, covered, options_.shaded_background()), covered);
}

BlockMasks TileRenderer::shade_samples(const Tile& tile) {
  BlockMasks covered{};
  sample_masks_.clear();
  for (int sample = 0; sample < options_.samples; ++sample) {
    visibility_.resolve_sample(sample, options_.samples);
    if (!visibility_.get_fragments().empty() && covered == BlockMasks{}) average_.clear_sums();
    sample_masks_.push_back(visibility_.get_coverage());
    for (int block = 0; block < kTileBlocks; ++block) covered[block] |= visibility_.get_coverage()[block];
    shade_sample([&](const Channels& values, const BlockList& list) { average_.accumulate_samples(values, list); });
  }
  color_.begin_tile(tile, covered);
  const BlockList list(covered, batch_.scene_cache.simd);
  if (list.count == 0) return covered;
  if (!background_.empty()) add_background(covered);
  color_.store_values(average_.resolve_samples(list), list);
  return covered;
}

int TileRenderer::render_tile(const TileBinner& binner, const Tile& tile, const ViewShader& shader, View& view) {
  shader_ = &shader;
  visibility_.load_tile(binner, tile);
  const bool is_averaged = options_.samples > 1 && options_.is_averaged();
  const bool has_depth = options_.depth_output != DepthOutput::kNone;
  if (!is_averaged || has_depth || options_.triangle_ids) visibility_.resolve_sample(0, 1);
  if (has_depth) draw_depth(tile, view.depth);
  if (options_.triangle_ids) draw_ids(tile, view.triangle_ids);

  const BlockMasks covered = is_averaged ? shade_samples(tile) : visibility_.get_coverage();
  if (!is_averaged) {
    color_.begin_tile(tile, covered);
    shade_sample([&](const Channels& values, const BlockList& list) { color_.store_values(values, list); });
  }
  color_.write_to_image(view.color);
  return count_texels(covered);
}

}  // namespace texkiln
