#include "texkiln/compute.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <exception>
#include <optional>
#include <utility>

#include "base/assertion.h"
#include "base/enum_names.h"
#include "base/simd/dispatch.h"
#include "texkiln/error.h"
#include "texkiln/limits.h"

namespace texkiln {
namespace {

class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

thread_local bool is_in_task_arena = false;

/// Sets is_in_task_arena for its lifetime.
class TaskArenaScope {
 public:
  ~TaskArenaScope() { is_in_task_arena = previous_; }

 private:
  bool previous_ = std::exchange(is_in_task_arena, true);
};

/// Captures this thread's floating-point settings in the task context; by default TBB would use the arena's.
template <typename Body>
void run_parallel_for(std::size_t count, std::size_t grain, const Body& body) {
  tbb::task_group_context context(tbb::task_group_context::isolated, tbb::task_group_context::fp_settings);
  tbb::parallel_for(
      tbb::blocked_range<std::size_t>(0, count, grain),
      [&](const tbb::blocked_range<std::size_t>& range) {
        const TaskArenaScope scope;
        body(range.begin(), range.end());
      },
      tbb::simple_partitioner(), context);
}

}  // namespace

std::string_view name(Simd simd) {
  using enum Simd;
  return find_enum_name(
      simd, {{kAuto, "auto"}, {kAvx512, "avx512"}, {kAvx2, "avx2"}, {kSse4, "sse4"}, {kPortable, "portable"}});
}

std::int64_t get_highway_targets(Simd simd) {
  static const std::int64_t supported = hwy::SupportedTargets();
  const std::array<std::int64_t, 5> target_masks = {supported, HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_EMU128 | HWY_SCALAR};
  return supported & target_masks.at(static_cast<std::size_t>(simd));
}

std::vector<Simd> get_supported_simd() {
  std::vector<Simd> targets = {Simd::kAvx512, Simd::kAvx2, Simd::kSse4, Simd::kPortable};
  std::erase_if(targets, [](Simd simd) { return get_highway_targets(simd) == 0; });
  return targets;
}

Simd resolve_simd(Simd simd) { return simd == Simd::kAuto ? get_supported_simd().front() : simd; }

void Compute::throw_if_cancelled() const {
  if (cancel != nullptr && cancel->load(std::memory_order_relaxed)) throw Cancelled();
}

void run_in_task_arena(const Compute& compute, const std::function<void()>& task) {
  if (get_highway_targets(compute.simd) == 0) {
    throw InputError("this CPU does not support the SIMD target {}. Use --simd auto.", name(compute.simd));
  }
  if (compute.threads < 0 || compute.threads > kMaxThreads) {
    throw InputError("--threads must be from 1 to {}, or 0 for all cores.", kMaxThreads);
  }
  const auto run_in_default_environment = [&] {
    const DefaultFloatEnvironment environment;
    const TaskArenaScope scope;
    task();
  };
  if (compute.threads == 0 || compute.threads == get_thread_count()) return run_in_default_environment();

  std::optional<tbb::global_control> oversubscription;
  if (compute.threads > tbb::info::default_concurrency()) {
    oversubscription.emplace(tbb::global_control::max_allowed_parallelism, compute.threads);
  }
  tbb::task_arena(compute.threads).execute(run_in_default_environment);
}

void run_isolated(const std::function<void()>& task) { tbb::this_task_arena::isolate(task); }

int get_thread_count() { return tbb::this_task_arena::max_concurrency(); }

void parallel_for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& body) {
  TEXKILN_ASSERT(is_in_task_arena);
  if (count > grain) return run_parallel_for(count, grain, body);
  if (count > 0) body(0, count);
}

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::vector<std::exception_ptr> errors(count);
  parallel_for_ranges(count, 1, [&](std::size_t index, std::size_t /*end*/) {
    try {
      body(index);
    } catch (...) {
      errors[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void parallel_for_workers(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
  std::atomic<std::size_t> next_index = 0;
  parallel_for_each(std::min<std::size_t>(count, get_thread_count()), [&](std::size_t worker) {
    for (std::size_t index = next_index++; index < count; index = next_index++) body(worker, index);
  });
}

}  // namespace texkiln
