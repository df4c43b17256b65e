#include "bake/shard_set.h"

#include <fstream>

#include "bake/packed_map.h"
#include "base/text.h"
#include "pipeline/cache_key_builder.h"
#include "texkiln/error.h"
#include "texkiln/tile_records.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

fs::path make_shard_name(const fs::path& model, ShardNumber number) {
  return format_text("{}.{}-of-{}.shard", model.stem().string(), number.index, number.count);
}

/// Returns the shard's entries. Throws InputError unless it is complete and its header matches `expected`.
std::vector<ShardEntry> read_shard(const fs::path& path, const ShardHeader& expected) {
  std::ifstream stream(path, std::ios::binary);
  ShardReader reader(stream, path.string());
  const ShardHeader actual = reader.read_header();
  const auto throw_if = [&](bool condition, const std::string& reason) {
    if (condition) throw InputError("{}: {}.", path.string(), reason);
  };
  throw_if(actual.job.options != expected.job.options || actual.job.id != expected.job.id ||
               actual.model != expected.model || actual.job.is_probes != expected.job.is_probes,
           "foreign: it belongs to a job with different models or options");
  throw_if(make_shard_name(actual.model, actual.number) != path.filename(),
           "foreign: it was written as " + make_shard_name(actual.model, actual.number).string());
  throw_if(actual.key != expected.key,
           "stale: an input file, a setting or texkiln's version has changed since it was baked");
  throw_if(actual.depths != expected.depths,
           format_text("it contains {}, not {}. Use the same --depth and --format for the shards and the merge",
                       actual.depths, expected.depths));
  return reader.read_entries();
}

struct ShardDirectory {
  std::map<fs::path, ShardHeader> headers;
  std::map<fs::path, std::string> errors;
  ShardHeader majority_header;
};

/// If `job_id` is set, ignores files that are not known to belong to that job.
ShardDirectory scan_shard_directory(const fs::path& path, const std::string& job_id) {
  ShardDirectory directory;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    if (entry.path().extension() != ".shard" || !entry.is_regular_file(error)) continue;
    try {
      std::ifstream stream(entry.path(), std::ios::binary);
      directory.headers[entry.path()] = ShardReader(stream, entry.path().string()).read_header();
    } catch (const InputError& exception) {
      directory.errors[entry.path()] = exception.what();
    }
  }
  if (!job_id.empty()) {
    directory.errors.clear();
    std::erase_if(directory.headers, [&](const auto& entry) { return entry.second.job.id != job_id; });
    if (directory.headers.empty()) {
      throw InputError("{}: no shard of job {} has finished. See the logs of its tasks.", path.string(), job_id);
    }
  }
  if (directory.headers.empty()) {
    throw InputError(!directory.errors.empty()
                         ? directory.errors.begin()->second
                         : format_text("{}: {}. Specify the directory that `texkiln bake --shard I/N` wrote to.",
                                       path.string(), error ? error.message() : "there are no shards"));
  }
  std::map<std::pair<int, std::vector<GivenOption>>, int> votes;
  int max_votes = 0;
  for (const auto& [file, header] : directory.headers) {
    const int count = ++votes[{header.number.count, header.job.options}];
    if (count > max_votes) max_votes = count, directory.majority_header = header;
  }
  return directory;
}

}  // namespace

ShardedJob read_sharded_job(const fs::path& directory, const std::string& job_id) {
  return scan_shard_directory(directory, job_id).majority_header.job;
}

void check_shard_options(const BakeJob& job) {
  if (!job.shard && job.merge_from.empty()) return;
  if (job.incremental) throw InputError("--incremental does not apply to shards: completed ones are always skipped.");
  if (job.settings.backend.backend != Backend::kCpu)
    throw InputError("shards require --backend cpu, whose output is identical on all machines.");
  if (job.shard && (job.shard->count > kMaxShards || job.shard->index < 1 || job.shard->index > job.shard->count))
    throw InputError("--shard I/N: N must be from 1 to {}, and I from 1 to N.", kMaxShards);
}

ShardHeader make_shard_header(const BakeJob& job, const ModelJob& model_job, const fs::path& model) {
  ShardHeader header = {.job = {job.given, fs::current_path(), job.job_id},
                        .model = model.string(),
                        .key = CacheKeyBuilder(job, model_job).compute_shard_key()};
  for (const auto& [map, depth] : expand_packs(model_job.model, model_job.model.options).maps) {
    if (!records_follow_depth(*map)) continue;
    header.depths += format_text("{}{} at depth {}", header.depths.empty() ? "" : ", ", map->name, name(depth));
  }
  return header;
}

ShardReport write_shard_file(const BakeJob& job, ShardHeader header, OutputGuard& guard,
                             const std::function<std::size_t(ShardWriter&)>& add_records) {
  header.number = *job.shard;
  ShardReport shard = {job.output / make_shard_name(header.model, header.number)};
  guard.reserve_output(shard.path);
  try {
    shard.tiles = read_shard(shard.path, header).size();
    shard.up_to_date = true;
  } catch (const InputError&) {
    // A missing or invalid shard is rewritten.
  }
  if (shard.up_to_date || job.dry_run) return shard;
  StagedFiles files(guard);
  ShardWriter writer(files, shard.path, header);
  shard.tiles = add_records(writer);
  writer.finish_file();
  job.settings.compute.throw_if_cancelled();
  files.commit();
  return shard;
}

void write_shard(const BakeJob& job, const ModelJob& model_job, OutputGuard& guard, ModelReport& report) {
  report.shard =
      write_shard_file(job, make_shard_header(job, model_job, report.model), guard, [&](ShardWriter& writer) {
        Stopwatch stopwatch;
        std::size_t tile_count = 0;
        Share partition = {job.shard->index - 1, job.shard->count};
        std::uint32_t page_index = 0;
        for (const BakePass& pass : model_job.passes) {
          Baker baker(model_job.model.scene, expand_packs(model_job.model, pass.options), job.settings.compute);
          baker.check_overlap(pass.plan);
          for (const Page& page : pass.plan.pages) {
            shade_share(baker, pass.plan, page, partition, [&](int tile, std::string_view record) {
              writer.add_record(page_index, tile, record);
              ++tile_count;
            });
            ++page_index;
          }
        }
        report.times.add("shade", stopwatch.measure_lap());
        return tile_count;
      });
}

ShardSet::ShardSet(const BakeJob& job, ShardHeader expected) {
  ShardDirectory directory = scan_shard_directory(job.merge_from, job.job_id);
  const int count = directory.majority_header.number.count;
  expected.job.id = directory.majority_header.job.id;
  for (const auto& [path, header] : directory.headers) {
    if (header.number.count == count && header.job.options == job.given &&
        path.filename() == make_shard_name(header.model, header.number))
      continue;
    directory.errors[path] =
        path.string() + ": foreign: its name, options or shard count differ from those of the other shards.";
  }
  for (int index = 1; index <= count; ++index) {
    const fs::path path = job.merge_from / make_shard_name(expected.model, {index, count});
    if (directory.errors.contains(path)) continue;
    try {
      if (!directory.headers.contains(path))
        throw InputError("{}: missing: shard {}/{} has not finished.", path.string(), index, count);
      for (const ShardEntry& entry : read_shard(path, expected))
        locations_[{entry.page, entry.tile}] = {files_.size(), entry};
      files_.push_back(path);
    } catch (const InputError& error) {
      directory.errors[path] = error.what();
    }
  }
  if (directory.errors.empty()) return;
  std::string message = expected.model + " cannot be merged:\n";
  for (const auto& [path, error] : directory.errors) message += "  " + error + "\n";
  throw InputError(message + "Remove any foreign shards, and rerun the shard commands; completed shards are skipped.");
}

std::string ShardSet::read_record(std::size_t page, int tile) const {
  const auto location = locations_.find({page, tile});
  if (location == locations_.end()) return {};
  const fs::path& path = files_[location->second.file_index];
  std::ifstream stream(path, std::ios::binary);
  return ShardReader(stream, path.string()).read_record(location->second.entry);
}

}  // namespace texkiln
