// A parallel counting sort, which divides an array into buckets that one thread each can process in its cache.
#pragma once

#include <bit>
#include <utility>

#include "base/parallel_arrays.h"

namespace texkiln {

template <typename Item>
struct Buckets {
  UninitializedVector<Item> items;
  std::vector<std::uint32_t> offsets;  // Of each bucket in `items`, then the item count.

  std::span<Item> get_bucket(std::size_t bucket) {
    return std::span(items).subspan(offsets[bucket], offsets[bucket + 1] - offsets[bucket]);
  }

  /// Calls `visit(bucket, items)` in parallel.
  template <typename Visit>
  void for_each_bucket(const Visit& visit) {
    parallel_for_blocks(offsets.size() - 1, [&](ArrayBlock block) { visit(block.index, get_bucket(block.index)); }, 1);
  }
};

/// Returns a suitable number of buckets for `item_count` items, which is a power of two.
constexpr std::size_t choose_bucket_count(std::size_t item_count) {
  constexpr std::size_t kMaxBucketCount = 1024;  // More would exceed the cache while the items are scattered.
  return std::min(std::bit_ceil(count_blocks(item_count)), kMaxBucketCount);
}

/// Puts `make_item(index)` into the bucket `get_bucket(index)`, in ascending order of the indices in [0, count).
template <typename GetBucket, typename MakeItem>
auto sort_into_buckets(std::size_t count, std::size_t bucket_count, const GetBucket& get_bucket,
                       const MakeItem& make_item) {
  constexpr std::size_t kMaxBlockCount = 256;
  const std::size_t block_size = std::max({kArrayBlockSize, bucket_count, count_blocks(count, kMaxBlockCount)});
  const auto count_items = [&](ArrayBlock block) {
    std::vector<std::uint32_t> counts(bucket_count);
    for (std::size_t index = block.begin; index < block.end; ++index) ++counts[get_bucket(index)];
    return counts;
  };
  std::vector<std::vector<std::uint32_t>> cursors = map_blocks(count, count_items, block_size);

  using Item = std::invoke_result_t<MakeItem, std::size_t>;
  Buckets<Item> buckets = {UninitializedVector<Item>(count), std::vector<std::uint32_t>(bucket_count + 1)};
  for (std::vector<std::uint32_t>& counts : cursors) {
    for (std::size_t bucket = 0; bucket < bucket_count; ++bucket)
      counts[bucket] = std::exchange(buckets.offsets[bucket], buckets.offsets[bucket] + counts[bucket]);
  }
  scan_exclusive(buckets.offsets);
  const auto scatter_items = [&](ArrayBlock block) {
    std::vector<std::uint32_t> next = std::move(cursors[block.index]);
    std::ranges::transform(next, buckets.offsets, next.begin(), std::plus());
    for (std::size_t index = block.begin; index < block.end; ++index)
      buckets.items[next[get_bucket(index)]++] = make_item(index);
  };
  parallel_for_blocks(count, scatter_items, block_size);
  return buckets;
}

/// Sorts by `get_key(item)`, with a sample sort. The order of items with equal keys is unspecified.
template <typename Item, typename GetKey = std::identity>
void sort_in_parallel(std::span<Item> items, const GetKey& get_key = {}) {
  std::vector<Item> splitters(choose_bucket_count(items.size()) - 1);
  for (std::size_t k = 0; k < splitters.size(); ++k) splitters[k] = items[k * items.size() / splitters.size()];
  std::ranges::sort(splitters, {}, get_key);
  const auto find_bucket = [&](std::size_t k) -> std::uint32_t {
    return std::ranges::upper_bound(splitters, get_key(items[k]), {}, get_key) - splitters.begin();
  };
  const UninitializedVector<std::uint32_t> bucket_indices = tabulate_in_parallel(items.size(), find_bucket);
  Buckets<Item> buckets = sort_into_buckets(
      items.size(), splitters.size() + 1, [&](std::size_t k) { return bucket_indices[k]; },
      [&](std::size_t k) { return items[k]; });
  buckets.for_each_bucket([&](std::size_t bucket, std::span<Item> bucket_items) {
    std::ranges::sort(bucket_items, {}, get_key);
    std::ranges::copy(bucket_items, items.begin() + buckets.offsets[bucket]);
  });
}

}  // namespace texkiln
