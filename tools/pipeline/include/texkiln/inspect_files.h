#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/inspect.h"
#include "texkiln/unwrap.h"

namespace TEXKILN_API texkiln {

struct InspectJob {
  std::filesystem::path model;
  /// Empty for no layout image; a directory, for MODEL_uvN[_SET][.UDIM].png; or the path of a single image, which then
  /// shows all pages of the selected UV set in a grid.
  std::filesystem::path output;
  Size size = {1024, 1024};
  AtlasOptions atlas;  // If `uv_set` is unset, all sets are inspected.
  bool unwrap = false;
  UnwrapOptions unwrapping;  // Its size and selection are taken from `size` and `atlas`.
  Compute compute;
};

struct InspectReport {
  Scene scene;
  Size size;
  std::vector<Inspection> uv_sets;  // The first is the set that a bake would select. Empty if there are no UVs.
  std::optional<Unwrapped> unwrapped;
  std::vector<std::filesystem::path> pictures;
  std::vector<std::string> warnings;
  double unwrap_ms = 0;

  bool is_fit() const { return !uv_sets.empty() && uv_sets[0].faults.empty(); }
};

/// Throws InputError, MachineError, std::bad_alloc and Cancelled.
InspectReport inspect_files(const InspectJob& job);

/// Returns the lines of one table per UV set; the last line is the overall result.
std::vector<std::string> describe(const InspectReport& report);
std::string to_json(const InspectReport& report);

}  // namespace TEXKILN_API texkiln
