#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/view_settings.h"

namespace texkiln {

/// The files of one texture set by UDIM number; the key is nullopt for a single untiled file.
using TileFiles = std::map<std::optional<int>, std::filesystem::path>;

/// The assignment of baked files to a scene's submeshes.
struct BakedLayer {
  int uv_set = 0;
  std::string map;  // Empty if it cannot be inferred from the file name.
  std::vector<TileFiles> sets;
  std::vector<int> submesh_sets;  // Per submesh: an index in `sets`, or -1 if it has no file.
};

struct BakedRequest {
  std::string option;  // For error messages.
  BakedSource source;
  std::optional<int> uv_set;
  bool is_lightmap = false;
  /// Used for a directory if `source.map` is empty. If absent, the only one of `fallback_maps` that is present is used.
  std::string default_map;
  std::vector<std::string> fallback_maps;
};

/// Throws InputError if no files match `request`, or if the match is ambiguous.
BakedLayer find_baked_files(const Scene& scene, const BakedRequest& request, const ViewSettings& settings);

}  // namespace texkiln
