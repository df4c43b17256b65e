#include "texkiln/probe_files.h"

#include <cstring>
#include <fstream>

#include "bake/incremental_cache.h"
#include "bake/shard_set.h"
#include "base/digest.h"
#include "base/text.h"
#include "probes/probe_json.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// The pages of a shard's records, whose tile is the probe's index.
enum RecordPage : std::uint8_t { kPositionPage, kHarmonicsPage, kValidityPage, kCubePage };

template <typename T>
std::string_view view_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class ProbeFileBaker {
 public:
  ProbeFileBaker(const ProbesJob& job, ProbesReport& report) : job_(job.bake), options_(job.probes), report_(report) {
    job_.settings.maps = {"light"};
    model_job_ = {open_model(report.model, job_.settings, guard_.inputs), guard_.inputs};
    set_ = plan_probes(model_job_.model.scene, options_);
    report.probe_count = set_.probes.size();
    report.warnings = model_job_.model.scene.warnings;
    list_lights(model_job_.model.scene, model_job_.model.options);  // Validates the modes, also for a dry run.
    first_cube_ = static_cast<int>(set_.probes.size() - (options_.cube_size > 0 ? options_.points.size() : 0));
    guard_.add_root(job_.output);
    if (!job_.shard) guard_.add_root(job_.output.parent_path());
  }

  void write_shard() {
    fail_if_strict();
    report_.shard = write_shard_file(job_, make_header(), guard_, [&](ShardWriter& writer) {
      const std::vector<int> indices = bake_share(*job_.shard);
      std::size_t record_count = 0;
      const auto add_record = [&](RecordPage page, int index, std::string_view bytes) {
        writer.add_record(page, index, bytes);
        ++record_count;
      };
      for (const int index : indices) {
        const LightProbe& probe = set_.probes[index];
        add_record(kPositionPage, index, view_bytes(probe.position));
        add_record(kHarmonicsPage, index, view_bytes(probe.sh));
        add_record(kValidityPage, index, probe.is_valid ? "1" : "0");
        if (index >= first_cube_) add_record(kCubePage, index, encode_cube(bake_cube(index)));
      }
      return record_count;
    });
    report_.up_to_date = report_.shard->up_to_date;
  }

  void write_files() {
    const std::vector<std::vector<fs::path>> cube_files = list_cube_files();
    report_.files = {job_.output};
    report_.files.append_range(cube_files | std::views::join);
    for (const fs::path& file : report_.files) guard_.reserve_output(file);
    fail_if_strict();
    const std::uint64_t key = job_.incremental ? make_header().key : 0;
    std::string record;
    std::ifstream(get_entry_path(job_.output)) >> record;
    // Warnings are not recorded, so --strict trusts only a record that had none.
    report_.up_to_date = job_.incremental &&
                         (record == compute_fingerprint(key) || (!job_.strict && record == compute_fingerprint(~key)));
    if (report_.up_to_date || job_.dry_run) return;

    const std::vector<LightProbe> planned = set_.probes;
    std::optional<ShardSet> shards;
    if (job_.merge_from.empty()) {
      bake_share({});
    } else {
      read_shards(shards.emplace(job_, make_header()));
    }
    count_outcomes(planned);
    StagedFiles files(guard_);
    for (int index = first_cube_; const std::vector<fs::path>& paths : cube_files) {
      const Image cube =
          shards ? decode_image(shards->read_record(kCubePage, index), "a shard's cube map") : bake_cube(index);
      files.add(paths[0], encode_cube(cube));
      for (std::size_t level = 0; const Image& image : prefilter_cube_map(cube, job_.settings.compute))
        files.add(paths[++level], encode_cube(image));
      ++index;
    }
    files.add_barrier();
    files.add(job_.output, probes_to_json(set_, cube_files));
    job_.settings.compute.throw_if_cancelled();
    files.commit();
    if (!job_.incremental) return;
    StagedFiles entry(guard_);
    entry.add(get_entry_path(job_.output), compute_fingerprint(report_.warnings.empty() ? key : ~key) + "\n");
    entry.commit();
  }

 private:
  ShardHeader make_header() const {
    ShardHeader header = make_shard_header(job_, model_job_, report_.model);
    Digest digest;
    digest.add_number(header.key).add_number(options_.cube_size).add_number(set_.grid ? set_.grid->get_count() : 0);
    for (const LightProbe& probe : set_.probes) digest.add_bytes(view_bytes(probe.position));
    header.key = digest.get_hash();
    header.job.is_probes = true;
    return header;
  }

  std::string compute_fingerprint(std::uint64_t key) const {
    Digest digest;
    digest.add_number(key);
    for (const fs::path& file : report_.files) digest.add_number(hash_file(file));
    return std::to_string(digest.get_hash());
  }

  std::vector<std::vector<fs::path>> list_cube_files() const {
    std::vector<std::vector<fs::path>> files(set_.probes.size() - first_cube_);
    for (std::size_t k = 0; k < files.size(); ++k) {
      files[k] = {job_.output.parent_path() / format_text("{}_cube{}.exr", job_.output.stem().string(), k)};
      for (int level = 1; options_.cube_size >> level > 0; ++level)
        files[k].push_back(make_mip_path(files[k][0], level));
    }
    return files;
  }

  std::vector<int> bake_share(ShardNumber share) {
    std::vector<int> indices;
    for (int index = share.index - 1; index < std::ssize(set_.probes); index += share.count) indices.push_back(index);
    baker_.emplace(model_job_.model.scene, model_job_.model.options, job_.settings.compute).bake_probes(set_, indices);
    report_.white_sky = baker_->has_default_sky();
    return indices;
  }

  Image bake_cube(int index) const { return baker_->bake_cube_map(set_.probes[index].position, options_.cube_size); }
  std::string encode_cube(const Image& cube) const {
    return encode_image(cube, {FileFormat::kExr}, job_.settings.compute);
  }

  void read_shards(const ShardSet& shards) {
    for (int index = 0; LightProbe& probe : set_.probes) {
      const auto read_field = [&](RecordPage page, auto& field) {
        const std::string bytes = shards.read_record(page, index);
        if (bytes.size() != sizeof field)
          throw InputError("{}: the shards lack probe {}.", job_.merge_from.string(), index);
        std::memcpy(&field, bytes.data(), sizeof field);
      };
      read_field(kPositionPage, probe.position);
      read_field(kHarmonicsPage, probe.sh);
      probe.is_valid = shards.read_record(kValidityPage, index++) == "1";
    }
  }

  void count_outcomes(std::span<const LightProbe> planned) {
    for (std::size_t k = 0; k < planned.size(); ++k) {
      const LightProbe& probe = set_.probes[k];
      report_.moved_count += probe.position != planned[k].position ? 1 : 0;
      report_.invalid_count += probe.is_valid ? 0 : 1;
      if (probe.is_valid || k + options_.points.size() < planned.size()) continue;
      report_.warnings.push_back(format_text("--at {},{},{} is inside geometry, so its probe is marked invalid.",
                                             probe.position.x, probe.position.y, probe.position.z));
    }
    if (report_.invalid_count == planned.size() && options_.points.empty())
      report_.warnings.push_back(report_.model.string() +
                                 ": every probe is inside geometry. Check the face orientation.");
    fail_if_strict();
  }

  void fail_if_strict() const {
    if (job_.strict && !report_.warnings.empty())
      throw InputError("--strict makes these warnings errors:\n  {}", join_text(report_.warnings, "\n  "));
  }

  BakeJob job_;
  const ProbeOptions& options_;
  ProbesReport& report_;
  OutputGuard guard_;
  ModelJob model_job_;
  ProbeSet set_;
  int first_cube_ = 0;  // The index of the first probe with a cube map.
  std::optional<ProbeBaker> baker_;
};

}  // namespace

ProbesReport bake_probe_files(const ProbesJob& job) {
  const BakeJob& bake = job.bake;
  if (bake.models.size() != 1) throw InputError("probes takes one model. Add others with --occluder.");
  if ((get_lower_case_extension(bake.output) == ".json") == bake.shard.has_value() || bake.output.empty())
    throw InputError(bake.shard ? "with --shard, -o must be a directory." : "-o must be a .json file for probes.");
  check_shard_options(bake);
  Stopwatch stopwatch;
  ProbesReport report = {bake.models[0]};
  run_in_task_arena(bake.settings.compute, [&] {
    ProbeFileBaker baker(job, report);
    bake.shard ? baker.write_shard() : baker.write_files();
  });
  report.total_ms = stopwatch.measure_lap();
  return report;
}

}  // namespace texkiln
