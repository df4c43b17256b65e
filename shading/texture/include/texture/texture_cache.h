#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "texkiln/scene.h"
#include "texture/texture.h"

namespace texkiln {

/// Throws InputError for an image that is too large to be a texture.
void check_texture_size(const Image& image, const std::string& name);

/// How much of a texture stays in memory when many are prepared at once.
enum class Residency : std::uint8_t {
  kOnDemand,  // The coarse mip levels. Finer ones are decoded when a sample needs them, so results are exact.
  kComplete,  // All levels, for random access.
  kReduced,   // Only the coarse mip levels; the LOD is clamped to them.
};

/// The decoded textures of one scene, within a memory budget.
class TextureCache {
 public:
  /// An index in Scene::images, and whether integer values are sRGB.
  using Key = std::pair<std::uint32_t, bool>;

  explicit TextureCache(const Scene& scene) : scene_(scene) {}

  /// Decodes each texture once, so that an invalid file throws InputError here. `keys` must be sorted and unique.
  /// Unless `keeps_unlisted`, other textures may be released. Call it within run_in_task_arena(), and not during
  /// shading.
  void prepare_textures(std::span<const Key> keys, Residency residency, bool keeps_unlisted);

  /// Returns the prepared texture, or null if it must be obtained from acquire_texture().
  const Texture* find_resident_texture(Key key) const {
    return loads_on_demand_ ? nullptr : entries_.at(key).texture.get();
  }

  /// Returns a prepared texture with at least the mip levels from `level` on. Thread-safe.
  std::shared_ptr<const Texture> acquire_texture(Key key, int level) const;

  /// Returns the size of level 0.
  Size get_size(Key key) const { return entries_.at(key).size; }

 private:
  struct Entry {
    std::shared_ptr<const Texture> texture;  // Null if it was evicted.
    Size size;                               // Zero until it is first decoded.
    std::uint64_t last_use = 0;
    int eviction_count = 0;
    std::mutex decoding_mutex;
  };

  Image decode_image(Key key) const;
  /// The caller of these two methods must hold `mutex_`.
  void replace_texture(Entry& entry, std::shared_ptr<const Texture> texture) const;
  void evict_to_budget() const;

  const Scene& scene_;
  bool loads_on_demand_ = false;
  std::size_t coarse_bytes_ = 0;  // The per-texture budget for coarse levels.
  mutable std::mutex mutex_;      // Guards the members below, and the entries' fields except `size`.
  mutable std::map<Key, Entry> entries_;
  mutable std::size_t resident_bytes_ = 0;
  mutable std::uint64_t clock_ = 0;
};

}  // namespace texkiln
