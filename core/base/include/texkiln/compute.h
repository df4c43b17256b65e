#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

enum class Simd : std::uint8_t { kAuto, kAvx512, kAvx2, kSse4, kPortable };

std::string_view name(Simd simd);

/// Returns the SIMD targets that this CPU supports, widest first, without kAuto. Only kPortable on non-x86 CPUs.
std::vector<Simd> get_supported_simd();

/// Returns the widest supported target if `simd` is kAuto, otherwise `simd`.
Simd resolve_simd(Simd simd);

/// Execution settings. They do not affect the output.
struct Compute {
  int threads = 0;  // 0: all cores.
  Simd simd = Simd::kAuto;
  /// Cancellation flag, polled during processing; when it is true, the operation throws Cancelled.
  const std::atomic<bool>* cancel = nullptr;
  /// Receives the completed fraction of `stage`. May be called concurrently from any thread.
  std::function<void(std::string_view stage, double fraction)> progress;

  void throw_if_cancelled() const;
};

/// Runs `task` in a TBB arena of `compute.threads` threads, in the default floating-point environment (round to
/// nearest, denormals enabled). Throws InputError for an unsupported SIMD target or an invalid thread count.
void run_in_task_arena(const Compute& compute, const std::function<void()>& task);

/// Returns the concurrency of the current task arena.
int get_thread_count();

/// Calls `body(begin, end)` in parallel on ranges of at most `grain` indices that partition [0, count). Call within
/// run_in_task_arena().
void parallel_for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& body);

/// Calls `body(index)` as one task per index. If several throw, rethrows the exception of the lowest index.
void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body);

/// Calls `body(worker, index)` for each index. `worker` is less than get_thread_count() and unique among concurrent
/// calls, so it can index per-thread scratch memory.
void parallel_for_workers(std::size_t count, const std::function<void(std::size_t worker, std::size_t index)>& body);

/// Runs `task` with TBB task isolation: this thread steals no unrelated task while it waits for a nested parallel loop.
/// Required while holding a lock that such a task could acquire.
void run_isolated(const std::function<void()>& task);

}  // namespace TEXKILN_API texkiln
