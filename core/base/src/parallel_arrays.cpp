#include "base/parallel_arrays.h"

#include <sys/mman.h>

#include <mutex>
#include <numeric>
#include <utility>

#include "texkiln/compute.h"

namespace texkiln {

void parallel_for_blocks(std::size_t count, const std::function<void(ArrayBlock)>& body, std::size_t block_size) {
  if (count == 0) return;
  if (count <= block_size) return body({0, 0, count});
  const auto run_block = [&](std::size_t index) {
    body({index, index * block_size, std::min(count, (index + 1) * block_size)});
  };
  run_in_task_arena({}, [&] { run_isolated([&] { parallel_for_each(count_blocks(count, block_size), run_block); }); });
}

void run_concurrently(const std::vector<std::function<void()>>& tasks) {
  parallel_for_blocks(tasks.size(), [&](ArrayBlock block) { tasks[block.index](); }, 1);
}

void run_ordered_pipeline(std::size_t count, const std::function<void(std::size_t)>& produce,
                          const std::function<void(std::size_t)>& consume) {
  std::vector<std::atomic<bool>> is_produced(count);
  std::atomic<std::size_t> next_index = 0;
  std::atomic<bool> has_failed = false;
  std::size_t consumed_count = 0;
  std::mutex consumer_mutex;
  const auto consume_finished = [&] {
    while (!has_failed && consumed_count < count && is_produced[consumed_count]) consume(consumed_count++);
  };
  const auto run_next_index = [&](ArrayBlock /*task*/) {
    if (has_failed) return;
    const std::size_t index = next_index++;
    std::unique_lock lock(consumer_mutex, std::defer_lock);
    try {
      produce(index);
      is_produced[index] = true;
      if (lock.try_lock()) consume_finished();
    } catch (...) {
      has_failed = true;
      throw;
    }
  };
  parallel_for_blocks(count, run_next_index, 1);
  consume_finished();
}

std::size_t scan_exclusive(std::span<std::uint32_t> values) {
  std::vector<std::size_t> offsets = map_blocks(values.size(), [&](ArrayBlock block) {
    return std::reduce(values.begin() + block.begin, values.begin() + block.end, std::size_t{0});
  });
  std::size_t total = 0;
  for (std::size_t& offset : offsets) offset = std::exchange(total, total + offset);
  parallel_for_blocks(values.size(), [&](ArrayBlock block) {
    const auto first = values.begin() + block.begin;
    std::exclusive_scan(first, values.begin() + block.end, first, offsets[block.index]);
  });
  return total;
}

void prefault_pages(void* start, std::size_t byte_count) {
  if (std::align(kHugePageSize, kHugePageSize, start, byte_count) == nullptr) return;
  const auto populate_page = [&](ArrayBlock page) {
    // Fails before Linux 5.14, where the first write takes the fault.
    madvise(static_cast<char*>(start) + page.begin, page.end - page.begin, MADV_POPULATE_WRITE);
  };
  parallel_for_blocks(byte_count - byte_count % kHugePageSize, populate_page, kHugePageSize);
}

}  // namespace texkiln
