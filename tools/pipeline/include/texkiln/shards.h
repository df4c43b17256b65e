// Distributed baking. docs/farms.md specifies the workflow and the file format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

inline constexpr int kShardVersion = 3;
inline constexpr int kMaxShards = 10000;

/// An option in its command-line spelling. `value` is empty for a flag.
struct GivenOption {
  std::string name, value;
  auto operator<=>(const GivenOption&) const = default;
};

struct ShardNumber {
  int index = 1, count = 1;  // 1-based.
};

/// The bake job that a shard belongs to.
struct ShardedJob {
  std::vector<GivenOption> options;
  std::filesystem::path working_directory;  // The base of relative paths.
  std::string id;                           // See BakeJob::job_id.
  bool is_probes = false;                   // Whether it is a ProbesJob.
};

/// Returns the job of the majority of shards in `directory`, filtered by `job_id` if set. Throws InputError if there
/// are none.
ShardedJob read_sharded_job(const std::filesystem::path& directory, const std::string& job_id = "");

struct SlurmJob {
  std::filesystem::path directory;  // For shards and logs.
  int shard_count = 1;
  std::vector<std::string> shard_command;  // argv; `--shard I/N` is inserted after the second element.
  std::vector<std::string> merge_command;
  int thread_count = 0;  // CPUs per task. 0: the cluster's default.
};

struct SlurmJobIds {
  std::string array_id, merge_id;
};

/// Submits the array job and the merge job with sbatch, without waiting. On failure, cancels the array job and throws
/// MachineError.
SlurmJobIds submit_to_slurm(const SlurmJob& job);

std::string to_json(const SlurmJob& job, const SlurmJobIds& ids);

}  // namespace TEXKILN_API texkiln
