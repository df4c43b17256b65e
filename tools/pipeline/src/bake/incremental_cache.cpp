#include "bake/incremental_cache.h"

#include <fstream>

#include "base/text.h"
#include "pipeline/cache_key_builder.h"
#include "texkiln/staged_files.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// Hashes `key` and the current file contents, so that a modified or deleted output is rebaked.
std::uint64_t compute_fingerprint(std::uint64_t key, const OutputReport& output) {
  Digest digest;
  digest.add_number(key).add_number(hash_file(output.path));
  for (const fs::path& level : output.levels) digest.add_number(hash_file(level));
  return digest.get_hash();
}

/// Calls `visit` with the statistics that are known only after baking.
template <typename Output, typename Position, typename Visit>
void visit_statistics(Output& output, Position& position, const Visit& visit) {
  visit(output.hash, output.covered, output.overlapped, output.missed, output.unfilled, output.clipped, output.skipped,
        output.non_finite.nan, output.non_finite.infinite, position.x, position.y);
}

}  // namespace

// Hashes the file name, which may already have the maximum length.
fs::path get_entry_path(const fs::path& output) {
  return output.parent_path() / ".texkiln" /
         format_text("{:016x}", Digest().add_bytes(output.filename().string()).get_hash());
}

IncrementalCache::IncrementalCache(const BakeJob& job, const ModelJob& model_job, std::vector<OutputReport>& outputs) {
  update_keys(job, model_job, outputs);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    std::ifstream stream(get_entry_path(outputs[k].path));
    stream.imbue(std::locale::classic());
    OutputReport cached_output = outputs[k];
    std::uint64_t fingerprint = 0;
    Texel position;
    visit_statistics(cached_output, position, [&](auto&... numbers) { ((stream >> fingerprint) >> ... >> numbers); });
    if (!stream || fingerprint != compute_fingerprint(keys_[k], cached_output)) continue;
    if (position.x >= 0) cached_output.non_finite.first = position;
    cached_output.up_to_date = true;
    outputs[k] = std::move(cached_output);
  }
}

void IncrementalCache::update_keys(const BakeJob& job, const ModelJob& model_job,
                                   const std::vector<OutputReport>& outputs) {
  CacheKeyBuilder builder(job, model_job);
  keys_.clear();
  for (std::size_t k = 0; k < outputs.size(); ++k) keys_.push_back(builder.compute_output_key(k, outputs[k]));
}

void IncrementalCache::write_entries(const std::vector<OutputReport>& outputs, OutputGuard& guard) const {
  StagedFiles files(guard);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (outputs[k].up_to_date) continue;
    std::string text = std::to_string(compute_fingerprint(keys_[k], outputs[k]));
    const Texel position = outputs[k].non_finite.first.value_or(Texel{-1, -1});
    visit_statistics(outputs[k], position,
                     [&](const auto&... numbers) { ((text += " " + std::to_string(numbers)), ...); });
    files.add(get_entry_path(outputs[k].path), text + "\n");
  }
  files.commit();
}

}  // namespace texkiln
