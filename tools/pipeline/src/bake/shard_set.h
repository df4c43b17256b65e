#pragma once

#include <map>
#include <string>

#include "pipeline/model_job.h"
#include "pipeline/shard_file.h"

namespace texkiln {

/// Throws InputError if `job` is a shard or a merge, and has options that cannot be distributed.
void check_shard_options(const BakeJob& job);

ShardHeader make_shard_header(const BakeJob& job, const ModelJob& model_job, const std::filesystem::path& model);

/// Writes `job.shard` into `job.output`, unless it is already complete and up to date. `add_records` returns their
/// count.
ShardReport write_shard_file(const BakeJob& job, ShardHeader header, OutputGuard& guard,
                             const std::function<std::size_t(ShardWriter&)>& add_records);

/// Shades `job.shard` for write_shard_file(). Must be called within run_in_task_arena().
void write_shard(const BakeJob& job, const ModelJob& model_job, OutputGuard& guard, ModelReport& report);

/// All shards of one model.
class ShardSet {
 public:
  /// Throws an InputError that lists each shard that is missing, corrupt, stale or from another job.
  ShardSet(const BakeJob& job, ShardHeader expected);

  /// `page` is a global index across passes. Returns an empty record for a tile without triangles. Thread-safe.
  std::string read_record(std::size_t page, int tile) const;

 private:
  struct RecordLocation {
    std::size_t file_index;
    ShardEntry entry;
  };
  std::vector<std::filesystem::path> files_;
  std::map<std::pair<std::size_t, int>, RecordLocation> locations_;
};

}  // namespace texkiln
