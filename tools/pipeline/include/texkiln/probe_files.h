// The command `probes`. docs/probes.md specifies its files.
#pragma once

#include "texkiln/bake_files.h"
#include "texkiln/bake_probes.h"

namespace TEXKILN_API texkiln {

struct ProbesJob {
  /// Its one model, output, rays, light, compute and pipeline fields apply. The output is a .json file.
  BakeJob bake;
  ProbeOptions probes;
};

struct ProbesReport {
  std::filesystem::path model;
  std::vector<std::filesystem::path> files;  // The JSON file is first. Empty for a shard.
  std::optional<ShardReport> shard;
  std::size_t probe_count = 0;
  bool up_to_date = false;
  // These are known only if the probes were baked or merged.
  std::size_t moved_count = 0, invalid_count = 0;
  bool white_sky = false;
  std::vector<std::string> warnings;
  double total_ms = 0;
};

/// Writes all files or none. Throws InputError, MachineError, std::bad_alloc and Cancelled.
ProbesReport bake_probe_files(const ProbesJob& job);

std::string to_json(const ProbesReport& report);

/// Reads a file that bake_probe_files() wrote. Throws InputError.
ProbeSet read_probes(InputFiles& inputs, const std::filesystem::path& path);

}  // namespace TEXKILN_API texkiln
