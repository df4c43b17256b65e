#include "texture/texture_cache.h"

#include <malloc.h>

#include <algorithm>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

/// Up to this many textures, enough for one or two materials, are always fully resident.
constexpr std::size_t kMaxCompleteCount = 8;
/// Once the cache holds this much, unused textures are released and new ones keep only their coarse levels.
constexpr std::size_t kCompleteBudget = 192 * kMebibyte;
/// Divided evenly among the textures, for their coarse levels.
constexpr std::size_t kCoarseBudget = 192 * kMebibyte;
/// As kCoarseBudget, for Residency::kReduced, where it affects the output.
constexpr std::size_t kReducedBudget = 512 * kMebibyte;
/// Above this, the least recently used fine levels are evicted.
constexpr std::size_t kEvictionThreshold = 512 * kMebibyte;
/// A texture that is reloaded after this many evictions is pinned, which bounds the decoding time.
constexpr int kMaxEvictions = 4;

}  // namespace

void check_texture_size(const Image& image, const std::string& name) {
  if (image.width() <= kMaxSize && image.height() <= kMaxSize &&
      std::int64_t{image.width()} * image.height() <= kMaxTextureTexels) {
    return;
  }
  throw InputError("{}: texture size {}x{} exceeds the maximum of {} texels per side or {} in total. Downscale it.",
                   name, image.width(), image.height(), kMaxSize, kMaxTextureTexels);
}

Image TextureCache::decode_image(Key key) const {
  const SceneImage& source = scene_.images[key.first];
  Image image = source.decode();
  check_texture_size(image, source.name);
  return image;
}

void TextureCache::replace_texture(Entry& entry, std::shared_ptr<const Texture> texture) const {
  if (entry.texture) resident_bytes_ -= entry.texture->get_byte_count();
  if (texture) resident_bytes_ += texture->get_byte_count();
  entry.texture = std::move(texture);
}

void TextureCache::prepare_textures(std::span<const Key> keys, Residency residency, bool keeps_unlisted) {
  if (!keeps_unlisted && resident_bytes_ > kCompleteBudget) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const bool is_listed = std::ranges::binary_search(keys, entry->first);
      if (!is_listed) replace_texture(entry->second, nullptr);
      entry = is_listed ? std::next(entry) : entries_.erase(entry);
    }
  }
  for (const Key& key : keys) entries_[key].eviction_count = 0;
  const bool is_on_demand = residency == Residency::kOnDemand;
  const std::size_t count = is_on_demand && keeps_unlisted ? entries_.size() : keys.size();
  if (count <= kMaxCompleteCount) residency = Residency::kComplete;
  loads_on_demand_ = residency == Residency::kOnDemand;
  coarse_bytes_ = (is_on_demand ? kCoarseBudget : kReducedBudget) / std::max<std::size_t>(count, 1);

  std::vector<Key> missing(keys.begin(), keys.end());
  std::erase_if(missing, [&](Key key) {
    const Entry& entry = entries_.at(key);
    return residency == Residency::kComplete ? entry.texture && entry.texture->get_first_level() == 0
                                             : entry.size != Size{};
  });
  parallel_for_each(missing.size(), [&](std::size_t index) {
    // Isolation stops this thread from stealing other images' tasks while it waits for the mip levels.
    run_isolated([&] {
      const Key key = missing[index];
      const Image image = decode_image(key);
      std::unique_lock lock(mutex_);
      const bool is_complete =
          residency == Residency::kComplete || (loads_on_demand_ && resident_bytes_ < kCompleteBudget);
      lock.unlock();
      const int first_level = is_complete ? 0 : Texture::choose_first_level(image, key.second, coarse_bytes_);
      auto texture = std::make_shared<const Texture>(image, key.second, first_level);
      lock.lock();
      entries_.at(key).size = image.size();
      replace_texture(entries_.at(key), std::move(texture));
    });
  });
}

std::shared_ptr<const Texture> TextureCache::acquire_texture(Key key, int level) const {
  Entry& entry = entries_.at(key);
  const std::scoped_lock decoding_lock(entry.decoding_mutex);
  {
    const std::scoped_lock lock(mutex_);
    entry.last_use = ++clock_;
    if (entry.texture && entry.texture->get_first_level() <= level) return entry.texture;
  }
  std::shared_ptr<const Texture> texture;
  run_isolated([&] {
    const Image image = decode_image(key);
    // Loading one finer level than needed avoids decoding again for the next triangle.
    const int first_level = std::clamp(level - 1, 0, Texture::choose_first_level(image, key.second, coarse_bytes_));
    texture = std::make_shared<const Texture>(image, key.second, first_level);
  });
  const std::scoped_lock lock(mutex_);
  replace_texture(entry, texture);
  evict_to_budget();
  return texture;
}

void TextureCache::evict_to_budget() const {
  while (resident_bytes_ > kEvictionThreshold) {
    Entry* oldest = nullptr;
    for (auto& [key, entry] : entries_) {
      const bool is_evictable = entry.texture.use_count() == 1 && entry.texture->get_byte_count() > coarse_bytes_ &&
                                entry.eviction_count < kMaxEvictions;
      if (is_evictable && (oldest == nullptr || entry.last_use < oldest->last_use)) oldest = &entry;
    }
    if (oldest == nullptr) return;
    ++oldest->eviction_count;
    replace_texture(*oldest, nullptr);
    malloc_trim(0);  // Otherwise heap fragmentation grows as large as the cache.
  }
}

}  // namespace texkiln
