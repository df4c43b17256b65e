#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/model_job.h"

namespace texkiln {

/// Returns the path of the hidden file that records the inputs of `output`.
std::filesystem::path get_entry_path(const std::filesystem::path& output);

/// Stores, in a hidden file per output, the hash of its inputs and contents, and its statistics.
class IncrementalCache {
 public:
  /// Marks the `outputs` that are up to date, and restores their statistics.
  IncrementalCache(const BakeJob& job, const ModelJob& model_job, std::vector<OutputReport>& outputs);

  /// Recomputes the cache keys, as required after an output's depth has changed.
  void update_keys(const BakeJob& job, const ModelJob& model_job, const std::vector<OutputReport>& outputs);

  /// Must be called after the outputs have been committed.
  void write_entries(const std::vector<OutputReport>& outputs, OutputGuard& guard) const;

 private:
  std::vector<std::uint64_t> keys_;
};

}  // namespace texkiln
