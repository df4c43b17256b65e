// Parallel duplicate detection: keys are partitioned by hash, and each partition gets its own hash table.
#pragma once

#include "base/buckets.h"

namespace texkiln {

/// Returns, for each index in [0, count), the lowest index with the same `get_key(index)`, an array of 32-bit words.
template <typename GetKey>
UninitializedVector<std::uint32_t> find_first_occurrences(std::size_t count, const GetKey& get_key) {
  const auto hash_key = [&](std::size_t index) {
    constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15U;
    std::uint64_t hash = 0;
    for (const std::uint32_t word : get_key(index)) hash = std::rotl((hash ^ word) * kMultiplier, 32);
    return hash * kMultiplier;
  };
  struct Entry {
    std::uint32_t hash, index;
  };
  const std::size_t bucket_count = choose_bucket_count(count);
  Buckets<Entry> buckets = sort_into_buckets(
      count, bucket_count, [&](std::size_t index) { return (hash_key(index) >> 32) * bucket_count >> 32; },
      [&](std::uint32_t index) { return Entry{static_cast<std::uint32_t>(hash_key(index) >> 16), index}; });

  UninitializedVector<std::uint32_t> firsts = tabulate_in_parallel(count, [](std::uint32_t index) { return index; });
  buckets.for_each_bucket([&](std::size_t /*bucket*/, std::span<const Entry> entries) {
    constexpr std::uint32_t kEmpty = UINT32_MAX;
    std::vector<Entry> table(std::bit_ceil(2 * entries.size()), {0, kEmpty});
    const std::size_t mask = table.size() - 1;
    for (const Entry entry : entries) {
      std::size_t slot = entry.hash & mask;
      while (table[slot].index != kEmpty &&
             (table[slot].hash != entry.hash || get_key(table[slot].index) != get_key(entry.index)))
        slot = (slot + 1) & mask;
      if (table[slot].index == kEmpty) {
        table[slot] = entry;
      } else {
        firsts[entry.index] = table[slot].index;
      }
    }
  });
  return firsts;
}

/// Returns, for each key in [0, key_count), the lowest index in [0, count) with that `get_key(index)`, or UINT32_MAX.
template <typename GetKey>
UninitializedVector<std::uint32_t> find_first_uses(std::size_t count, std::size_t key_count, const GetKey& get_key) {
  UninitializedVector<std::uint32_t> uses = tabulate_in_parallel(key_count, [](std::size_t) { return UINT32_MAX; });
  parallel_for_indices(count, [&](std::uint32_t index) { store_atomic_min(uses[get_key(index)], index); });
  return uses;
}

}  // namespace texkiln
