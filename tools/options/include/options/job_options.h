// The options of each job. They write to the argument, which must be default-constructed and outlive them.
#pragma once

#include <variant>

#include "options/option.h"
#include "texkiln/bake_files.h"
#include "texkiln/bench.h"
#include "texkiln/case_files.h"
#include "texkiln/check.h"
#include "texkiln/diff_files.h"
#include "texkiln/inspect_files.h"
#include "texkiln/optimize.h"
#include "texkiln/probe_files.h"
#include "texkiln/view_files.h"

namespace texkiln {

struct DrawJob;

struct BakeRequest {
  BakeJob job;
  std::optional<Texel> probe;
  int slurm_task_count = 0;
  std::vector<GivenOption> options;  // All that were applied.
};

struct MergeRequest {
  std::filesystem::path directory;
  BakeRequest overrides;  // Receives the options that apply to a merge.
};

OptionSet declare_options(BakeRequest& request);
OptionSet declare_options(MergeRequest& request);
OptionSet declare_options(ProbesJob& job);
OptionSet declare_options(OptimizeJob& job);
OptionSet declare_options(ViewJob& job);
OptionSet declare_options(CasesJob& job);
OptionSet declare_options(DrawJob& job);
OptionSet declare_options(CheckJob& job);
OptionSet declare_options(VerifyJob& job);
OptionSet declare_options(DiffJob& job);
OptionSet declare_options(InspectJob& job);
OptionSet declare_options(BenchJob& job);

/// Reconstructs the job of the shards in `request.directory`, and applies the overrides. Throws InputError.
std::variant<BakeJob, ProbesJob> restore_sharded_job(const MergeRequest& request);

}  // namespace texkiln
