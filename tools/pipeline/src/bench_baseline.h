#pragma once

#include <filesystem>

#include "json.h"
#include "texkiln/bench.h"

namespace texkiln {

/// The output of a previous `bench --json`.
class BenchBaseline {
 public:
  /// Throws InputError.
  explicit BenchBaseline(const std::filesystem::path& path);

  /// Returns one comparison per back end in `report`. Throws InputError if the workloads differ.
  std::vector<BenchComparison> compare_report(const BenchReport& report, double max_slowdown) const;

 private:
  std::string name_;
  Json json_;
};

}  // namespace texkiln
