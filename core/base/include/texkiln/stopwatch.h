#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

class Stopwatch {
 public:
  /// Returns the milliseconds elapsed since the previous call, or since construction.
  double measure_lap() {
    const Clock::time_point previous = std::exchange(last_, Clock::now());
    return std::chrono::duration<double, std::milli>(last_ - previous).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

/// Accumulated milliseconds per stage, in order of first execution.
struct StageTimes {
  std::vector<std::pair<std::string, double>> stages;

  void add(std::string_view stage, double milliseconds) {
    for (auto& [name, total] : stages) {
      if (name != stage) continue;
      total += milliseconds;
      return;
    }
    stages.emplace_back(stage, milliseconds);
  }

  void add(const StageTimes& other) {
    for (const auto& [name, milliseconds] : other.stages) add(name, milliseconds);
  }
};

}  // namespace TEXKILN_API texkiln
