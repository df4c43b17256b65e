// Allocation and traversal of large arrays on all threads. No result depends on the thread count.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/huge_pages.h"

namespace texkiln {

inline constexpr std::size_t kArrayBlockSize = 1 << 14;

/// Leaves new elements uninitialized, so that their pages are first touched by the threads that fill them.
template <typename T>
struct UninitializedAllocator {
  static_assert(std::is_trivially_copyable_v<T>);
  using value_type = T;

  UninitializedAllocator() = default;
  template <typename U>
  explicit UninitializedAllocator(const UninitializedAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    T* const elements = std::allocator<T>().allocate(count);
    advise_huge_pages(static_cast<void*>(elements), count * sizeof(T));
    return elements;
  }
  void deallocate(T* elements, std::size_t count) { std::allocator<T>().deallocate(elements, count); }
  void construct(T* /*element*/) {}
  bool operator==(const UninitializedAllocator&) const = default;
};

template <typename T>
using UninitializedVector = std::vector<T, UninitializedAllocator<T>>;

/// The indices [begin, end), which are block number `index` of an array.
struct ArrayBlock {
  std::size_t index, begin, end;
};

constexpr std::size_t count_blocks(std::size_t count, std::size_t block_size = kArrayBlockSize) {
  return (count + block_size - 1) / block_size;
}

/// Calls `body` in parallel on consecutive blocks that partition [0, count). May be called outside a task arena, and
/// while holding a lock. If several calls throw, rethrows the exception of the first block.
void parallel_for_blocks(std::size_t count, const std::function<void(ArrayBlock)>& body,
                         std::size_t block_size = kArrayBlockSize);

/// Runs `tasks` in parallel, like parallel_for_blocks().
void run_concurrently(const std::vector<std::function<void()>>& tasks);

/// Calls `produce(index)` in parallel, like parallel_for_blocks(). Meanwhile calls `consume(index)` for the finished
/// indices, one at a time and in ascending order. After an exception, no further calls start.
void run_ordered_pipeline(std::size_t count, const std::function<void(std::size_t)>& produce,
                          const std::function<void(std::size_t)>& consume);

/// Calls `body(index)` for each index in [0, count), like parallel_for_blocks().
template <typename Body>
void parallel_for_indices(std::size_t count, const Body& body, std::size_t block_size = kArrayBlockSize) {
  const auto run_block = [&](ArrayBlock block) {
    for (std::size_t index = block.begin; index < block.end; ++index) body(index);
  };
  parallel_for_blocks(count, run_block, block_size);
}

/// Takes the page faults of unwritten memory on all threads.
void prefault_pages(void* start, std::size_t byte_count);

/// Returns `count` value-initialized elements. Page faults, which cost more than the initialization, are parallel.
template <typename T>
std::vector<T> make_large_vector(std::size_t count) {
  std::vector<T> values;
  reserve_huge_pages(values, count);
  prefault_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

/// Returns `get_value(index)` for each index in [0, count).
template <typename GetValue>
auto tabulate_in_parallel(std::size_t count, const GetValue& get_value, std::size_t block_size = kArrayBlockSize) {
  UninitializedVector<std::invoke_result_t<GetValue, std::size_t>> values(count);
  parallel_for_indices(count, [&](std::size_t index) { values[index] = get_value(index); }, block_size);
  return values;
}

/// Like tabulate_in_parallel(), for an array that must be a std::vector.
template <typename GetValue>
auto tabulate_large_vector(std::size_t count, const GetValue& get_value) {
  auto values = make_large_vector<std::invoke_result_t<GetValue, std::size_t>>(count);
  parallel_for_indices(count, [&](std::size_t index) { values[index] = get_value(index); });
  return values;
}

/// Returns the result of `reduce_block(ArrayBlock)` for each block of [0, count).
template <typename ReduceBlock>
auto map_blocks(std::size_t count, const ReduceBlock& reduce_block, std::size_t block_size = kArrayBlockSize) {
  using Result = std::invoke_result_t<ReduceBlock, ArrayBlock>;
  static_assert(!std::is_same_v<Result, bool>, "the elements of std::vector<bool> share bytes");
  std::vector<Result> results(count_blocks(count, block_size));
  parallel_for_blocks(count, [&](ArrayBlock block) { results[block.index] = reduce_block(block); }, block_size);
  return results;
}

/// Returns the sum of `get_term(index)` over [0, count). Rounding depends only on `count`.
template <typename GetTerm>
auto sum_in_parallel(std::size_t count, const GetTerm& get_term) {
  using Sum = std::invoke_result_t<GetTerm, std::size_t>;
  const auto sum_block = [&](ArrayBlock block) {
    Sum sum{};
    for (std::size_t index = block.begin; index < block.end; ++index) sum = sum + get_term(index);
    return sum;
  };
  if (count <= kArrayBlockSize) return sum_block({0, 0, count});
  return std::ranges::fold_left(map_blocks(count, sum_block), Sum{}, std::plus());
}

/// Replaces each value by the sum of those before it, and returns the total.
std::size_t scan_exclusive(std::span<std::uint32_t> values);

/// Replaces `elements` by those of `get_list(item)`, a reference to a vector, for all `items`. Frees those vectors.
template <typename Items, typename GetList, typename T, typename Allocator>
void concatenate_into(Items& items, const GetList& get_list, std::vector<T, Allocator>& elements) {
  std::vector<std::uint32_t> offsets(items.size());
  std::ranges::transform(items, offsets.begin(), [&](auto& item) { return std::invoke(get_list, item).size(); });
  if constexpr (std::is_same_v<Allocator, std::allocator<T>>) {
    elements = make_large_vector<T>(scan_exclusive(offsets));
  } else {
    elements.resize(scan_exclusive(offsets));
  }
  const auto move_list = [&](ArrayBlock block) {
    const std::vector<T> list = std::move(std::invoke(get_list, items[block.index]));
    std::ranges::copy(list, elements.begin() + offsets[block.index]);
  };
  parallel_for_blocks(items.size(), move_list, 1);
}

/// Returns the elements of `lists` in one array.
template <typename T>
UninitializedVector<T> concatenate_in_parallel(std::vector<std::vector<T>> lists) {
  UninitializedVector<T> elements;
  concatenate_into(lists, std::identity(), elements);
  return elements;
}

/// Returns the indices in [0, count) that satisfy `predicate`, in ascending order.
template <typename Predicate>
UninitializedVector<std::uint32_t> filter_indices(std::size_t count, const Predicate& predicate) {
  return concatenate_in_parallel(map_blocks(count, [&](ArrayBlock block) {
    std::vector<std::uint32_t> indices;
    for (std::size_t index = block.begin; index < block.end; ++index) {
      if (predicate(index)) indices.push_back(index);
    }
    return indices;
  }));
}

/// Lowers `target` to `value` if that is less, while other threads may do the same.
template <typename T>
void store_atomic_min(T& target, T value) {
  const std::atomic_ref atomic(target);
  T current = atomic.load(std::memory_order_relaxed);
  while (value < current && !atomic.compare_exchange_weak(current, value, std::memory_order_relaxed)) {
  }
}

}  // namespace texkiln
