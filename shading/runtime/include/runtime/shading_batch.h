#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "rasterizer/tile_rasterizer.h"
#include "runtime/scene_cache.h"
#include "texkiln/maps.h"

namespace texkiln {

/// A compacted list of a tile's blocks: the lanes of entry k are elements 16 * k to 16 * k + 15 of a channel.
struct BlockList {
  int count = 0;
  std::array<std::uint8_t, kTileBlocks> blocks{};
  std::array<LaneMask, kTileBlocks> lanes{};  // Active lanes. Inactive lanes hold arbitrary values.

  BlockList() = default;
  BlockList(const BlockMasks& texels, Simd simd);
  int get_value_count() const { return count * kBlockTexels; }
  void add_to_masks(BlockMasks& texels) const {
    for (int entry = 0; entry < count; ++entry) texels[blocks[entry]] |= lanes[entry];
  }
};

/// The tile and the subtexel sample that a batch shades.
struct SampleLocation {
  Tile tile;
  SampleOffset offset;
  int index = 0, count = 1;  // The sample index and the samples per texel.
  int trial = 0;             // From 1: requests a fast, independent estimate of a stochastic map.
};

/// Maps fragments to triangles and barycentric coordinates.
struct FragmentSource {
  std::span<const BinEntry> bin_entries;  // Indexed by Fragment::slot.
  std::function<void(std::span<const Fragment>, Derivative, BlockBarycentrics*)> compute_barycentrics;
  SampleLocation location;
  const TileRasterizer* rasterizer = nullptr;      // Set if the barycentrics are its own, at `location.offset`.
  TileRasterizer* subsample_rasterizer = nullptr;  // Set if the kernel may sample all of each texel.
};

/// A kernel's output for a batch. Valid until the next kernel runs.
struct ShadingResult {
  Channels values;
  const BlockList& filled;  // The batch's entries without the lanes marked unfilled.
};

/// Names a kernel's per-thread state of type T; see ShadingBatch::get_thread_state(). Its address is its identity.
template <typename T>
struct ThreadSlot {};

struct ErrorInjection;

/// Texels of one tile that are shaded together. Attributes are interpolated lazily and cached across maps.
class ShadingBatch {
 public:
  explicit ShadingBatch(const SceneCache& cache) : scene_cache(cache) {}

  /// Calls `shade` with this batch set to all `fragments` or, if `by_material`, once per material. The fragments must
  /// be disjoint. `texels` is their union, or null.
  void for_each_batch(const FragmentSource& source, std::span<const Fragment> fragments, const BlockMasks* texels,
                      bool by_material, const std::function<void()>& shade);

  ShadingResult run_kernel(const Map& map, Depth depth) {
    has_unfilled_ = false;
    const Channels values = map.shade(*this, depth);
    return {values, has_unfilled_ ? filled_ : blocks_};
  }
  /// Marks `lanes` of `entry` as having no value. Only for a map with Map::kOwnMask.
  void mark_unfilled(int entry, LaneMask lanes) {
    if (!std::exchange(has_unfilled_, true)) filled_ = blocks_;
    filled_.lanes[entry] &= ~lanes;
  }
  void mark_unfilled(const BlockMasks& lanes_by_entry) {
    for (int entry = 0; entry < blocks_.count; ++entry) mark_unfilled(entry, lanes_by_entry[entry]);
  }

  const BlockList& get_blocks() const { return blocks_; }
  /// Returns the entry index of `block`, which must be in the batch.
  int get_entry_index(int block) const { return block_to_entry_[block]; }
  const SampleLocation& get_location() const { return source_->location; }
  /// Returns the texel of channel element `index`.
  Texel get_texel(int index) const {
    return get_location().tile.texel(blocks_.blocks[index / kBlockTexels], index % kBlockTexels);
  }
  /// For each active lane, its triangle and the barycentric weights of the second and third vertex.
  struct SurfacePoints {
    std::vector<std::uint32_t> triangles;
    std::vector<Vec2> barycentrics;
  };
  void compute_surface_points(SurfacePoints& points, Derivative derivative = Derivative::kNone) const;
  bool can_subsample() const { return source_->subsample_rasterizer != nullptr; }
  /// As compute_surface_points(), at `offset` from the texel centres. Returns, by block, the lanes that have a triangle
  /// there. Requires can_subsample().
  BlockMasks compute_subsample_points(SampleOffset offset, SurfacePoints& points) const;
  /// Requires batching by material.
  const Material& get_material() const { return *material_; }

  /// Returns positions relative to Scene::origin.
  Channels interpolate_position(Derivative derivative = Derivative::kNone) {
    return interpolate_attribute(scene_cache.scene.mesh.positions, derivative);
  }
  Channels compute_world_position(Derivative derivative = Derivative::kNone);
  Channels interpolate_normal(Derivative derivative = Derivative::kNone) {
    return interpolate_attribute(scene_cache.scene.mesh.normals, derivative);
  }
  Channels interpolate_uv(int uv_set, Derivative derivative = Derivative::kNone) {
    if (scene_cache.scene.mesh.uvs[uv_set].empty()) return make_zero_channels();
    return interpolate_attribute(scene_cache.scene.mesh.uvs[uv_set], derivative);
  }
  Channels interpolate_tangent(int uv_set, Derivative derivative = Derivative::kNone) {
    return interpolate_cached({&scene_cache.get_tangents(uv_set).front().x, 4, true, derivative});
  }
  Channels interpolate_color();
  /// Interpolates any per-vertex attribute.
  template <typename Vector>
  Channels interpolate_attribute(const std::vector<Vector>& values, Derivative derivative = Derivative::kNone) {
    return interpolate_cached({&values.front().x, sizeof(Vector) / sizeof(float), false, derivative});
  }
  /// Interpolates a value that each triangle corner has.
  Channels interpolate_corners(const std::vector<Vec4>& values, Derivative derivative) {
    return interpolate_cached({&values.front().x, 4, true, derivative});
  }
  Channels sample_texture(const TextureUse& use);
  /// Returns a texture with at least the mip levels from `level` on. Valid until the next batch.
  const Texture& get_texture(const TextureUse& use, int level = 0);
  /// Returns a flat-shaded channel, with get_value(triangle) in each lane.
  const float* compute_flat_attribute(const std::function<float(std::uint32_t triangle)>& get_value);

  /// Returns a scratch channel that is valid until the next batch.
  float* allocate_channel();

  /// Returns a number unique to this batch, so that maps which share a computation can cache it per thread.
  std::uint64_t get_serial_number() const { return serial_number_; }

  /// Returns this thread's object for `slot`, constructing it from `arguments` on the first call.
  template <typename T, typename... Arguments>
  T& get_thread_state(const ThreadSlot<T>& slot, Arguments&&... arguments) {
    std::shared_ptr<void>& state = thread_states_[&slot];
    if (!state) state = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return *static_cast<T*>(state.get());
  }

  const SceneCache& scene_cache;
  const ErrorInjection* error_injection = nullptr;  // If set, user shaders run with these errors.

 private:
  struct AttributeKey {
    const float* values;
    int component_count;
    bool per_corner;
    Derivative derivative;
    bool operator==(const AttributeKey&) const = default;
  };

  void store_surface_points(const FragmentSource& source, std::span<const Fragment> fragments, Derivative derivative,
                            SurfacePoints& points) const;
  Channels make_zero_channels();
  Channels interpolate_cached(const AttributeKey& key);
  void begin_batch(std::span<const Fragment> fragments, const BlockMasks* texels);

  std::map<const void*, std::shared_ptr<void>> thread_states_;
  const FragmentSource* source_ = nullptr;
  const Material* material_ = nullptr;
  std::span<const Fragment> fragments_;
  BlockList blocks_, filled_;
  bool has_unfilled_ = false;
  std::uint64_t serial_number_ = 0;
  std::array<std::uint8_t, kTileBlocks> block_to_entry_{};

  std::vector<std::pair<AttributeKey, Channels>> attribute_cache_;
  std::vector<std::pair<TextureUse, Channels>> sample_cache_;
  std::vector<std::shared_ptr<const Texture>> acquired_textures_;
  std::vector<AlignedBuffer> scratch_;
  std::size_t scratch_count_ = 0;
  std::vector<std::uint32_t> slot_materials_;
  std::vector<Fragment> sorted_fragments_;
};

/// Returns the fragment source for the triangles of `rasterizer` at the subtexel `offset`.
FragmentSource make_fragment_source(const TileRasterizer& rasterizer, SampleOffset offset);

/// Splits `fragments`, in order, into layers of disjoint fragments and calls `visit` for each.
void for_each_layer(std::span<const Fragment> fragments, const std::function<void(std::span<const Fragment>)>& visit);

}  // namespace texkiln
