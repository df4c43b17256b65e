#include "bench_baseline.h"

#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

/// Returns 0 if `report` has no time for `backend`.
double get_best_ms(const Json& report, const std::string& backend) {
  if (!report.contains(backend) || !report[backend].contains("best_ms")) return 0;
  const Json& best = report[backend]["best_ms"];
  return best.is_number() ? best.get<double>() : 0;
}

}  // namespace

BenchBaseline::BenchBaseline(const std::filesystem::path& path) : name_("--baseline " + path.string()) {
  // A report has a nesting depth of 3; deeper values are discarded.
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth < 4; };
  json_ = Json::parse(read_file(path), is_shallow, false);
  if (get_best_ms(json_, "cpu") <= 0) throw InputError(name_ + ": expected what `texkiln bench --json` prints.");
}

std::vector<BenchComparison> BenchBaseline::compare_report(const BenchReport& report, double max_slowdown) const {
  const Json current = Json::parse(to_json(report));
  for (const char* key : {"view", "files", "maps", "width", "height", "triangles", "threads", "simd"}) {
    // Earlier versions wrote no "files".
    const Json previous = json_.value(key, key == std::string_view("files") ? Json(false) : Json());
    if (previous == current[key]) continue;
    throw InputError("{}: it has {} {}, and this run {}. Use the same workload, or record a new baseline.", name_, key,
                     previous.dump(), current[key].dump());
  }
  std::vector<BenchComparison> comparisons;
  for (const char* backend : {"cpu", "gl"}) {
    if (!current.contains(backend)) continue;
    const double baseline_ms = get_best_ms(json_, backend);
    if (baseline_ms <= 0) throw InputError(name_ + ": it has no time for OpenGL. Record a new one with --backend gl.");
    const double ratio = get_best_ms(current, backend) / baseline_ms;
    comparisons.push_back({backend, baseline_ms, ratio, ratio > 1 + max_slowdown / 100});
  }
  return comparisons;
}

}  // namespace texkiln
