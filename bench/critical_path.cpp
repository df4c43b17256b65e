// Work-span analysis, after "The Cilkview Scalability Analyzer" (He, Leiserson and Leiserson, 2010). The linker wraps
// the command's parallel loops in these, which run one task at a time and record the longest chain of dependent work.
// serial_fraction.py reads the last line of stderr.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

namespace texkiln {
namespace {

constexpr int kModelledThreadCount = 128, kSmallCoreCount = 16;

/// In seconds.
struct Cost {
  double work = 0, span = 0;
  double small_machine_time = 0;                 // A lower bound, for kSmallCoreCount cores.
  std::vector<std::array<double, 2>> intervals;  // The start and end of each part of the span.

  void append_cost(const Cost& next) {
    work += next.work;
    span += next.span;
    small_machine_time += next.small_machine_time;
    intervals.append_range(next.intervals);
  }

  void merge_concurrent_cost(Cost other) {
    work += other.work;
    small_machine_time = std::max({small_machine_time, other.small_machine_time, work / kSmallCoreCount});
    if (other.span <= span) return;
    span = other.span;
    intervals = std::move(other.intervals);
  }
};

double get_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Cost task_cost;  // Of the running task, up to `strand_start`.
double strand_start = 0;

/// Adds the serial code since the last call to `task_cost`.
void end_strand() {
  const double end = get_seconds(), start = std::exchange(strand_start, end);
  task_cost.work += end - start;
  task_cost.span += end - start;
  task_cost.small_machine_time += end - start;
  task_cost.intervals.push_back({start, end});
}

Cost measure_task(const std::function<void()>& task) {
  end_strand();
  Cost parent_cost = std::exchange(task_cost, {});
  task();
  end_strand();
  return std::exchange(task_cost, std::move(parent_cost));
}

void measure_loop(std::size_t count, const std::function<void(std::size_t)>& body) {
  Cost loop_cost;
  for (std::size_t index = 0; index < count; ++index)
    loop_cost.merge_concurrent_cost(measure_task([&] { body(index); }));
  task_cost.append_cost(loop_cost);
}

}  // namespace

int run_command(int argc, char** argv) asm("__real_main");

int measure_command(int argc, char** argv) asm(TEXKILN_WRAP_MAIN);
int measure_command(int argc, char** argv) {
  strand_start = get_seconds();
  const int status = run_command(argc, argv);
  end_strand();
  const nlohmann::json report = {{"work", task_cost.work},
                                 {"span", task_cost.span},
                                 {"time_on_16_cores", task_cost.small_machine_time},
                                 {"intervals", task_cost.intervals}};
  std::fprintf(stderr, "%s\n", report.dump().c_str());
  return status;
}

int get_modelled_thread_count() asm(TEXKILN_WRAP_THREAD_COUNT);
int get_modelled_thread_count() { return kModelledThreadCount; }

void measure_each(std::size_t count, const std::function<void(std::size_t)>& body) asm(TEXKILN_WRAP_EACH);
void measure_each(std::size_t count, const std::function<void(std::size_t)>& body) { measure_loop(count, body); }

using RangeBody = std::function<void(std::size_t, std::size_t)>;

void measure_ranges(std::size_t count, std::size_t grain, const RangeBody& body) asm(TEXKILN_WRAP_RANGES);
void measure_ranges(std::size_t count, std::size_t grain, const RangeBody& body) {
  measure_loop((count + grain - 1) / grain,
               [&](std::size_t index) { body(index * grain, std::min(count, (index + 1) * grain)); });
}

void measure_workers(std::size_t count, const RangeBody& body) asm(TEXKILN_WRAP_WORKERS);
void measure_workers(std::size_t count, const RangeBody& body) {
  measure_loop(count, [&](std::size_t index) { body(0, index); });
}

void measure_pipeline(std::size_t count, const std::function<void(std::size_t)>& produce,
                      const std::function<void(std::size_t)>& consume) asm(TEXKILN_WRAP_PIPELINE);
void measure_pipeline(std::size_t count, const std::function<void(std::size_t)>& produce,
                      const std::function<void(std::size_t)>& consume) {
  Cost chain_cost;
  for (std::size_t index = 0; index < count; ++index) {
    chain_cost.merge_concurrent_cost(measure_task([&] { produce(index); }));
    chain_cost.append_cost(measure_task([&] { consume(index); }));
  }
  task_cost.append_cost(chain_cost);
}

}  // namespace texkiln
