#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/text.h"
#include "json.h"
#include "texkiln/error.h"
#include "texkiln/shards.h"
#include "texkiln/staged_files.h"

namespace texkiln {
namespace {

// Commands are passed as script arguments, so the shell never parses user input.
constexpr std::string_view kScript = R"(#!/bin/sh
shards=$1 tasks=$2 program=$3 command=$4
shift 4
[ "$command" != merge ] || exec "$program" merge "$@"
status=0 shard=$SLURM_ARRAY_TASK_ID
while [ "$shard" -le "$shards" ]; do
  "$program" "$command" --shard "$shard/$shards" "$@" || status=$?
  shard=$((shard + tasks))
done
exit $status
)";

/// The maximum index under Slurm's default MaxArraySize. With more shards, each task bakes several.
constexpr int kMaxArrayTasks = 1000;

/// Runs a program and returns its stdout. stderr is inherited.
std::string run_program(std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  std::array<int, 2> pipe_fds{};
  if (pipe2(pipe_fds.data(), O_CLOEXEC) != 0)
    throw MachineError("cannot run {}: {}.", arguments[0], std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_fds[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(pipe_fds[1]);
  std::string output;
  std::array<char, 256> buffer{};
  for (ssize_t count = 0; (count = read(pipe_fds[0], buffer.data(), buffer.size())) > 0;)
    output.append(buffer.data(), count);
  close(pipe_fds[0]);
  if (error != 0)
    throw MachineError("cannot run {}: {}. Is Slurm's client installed?", arguments[0], std::strerror(error));
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) throw MachineError("{} rejected the job.", arguments[0]);
  return output;
}

/// Escapes %, which Slurm expands in log file names.
std::string escape_log_pattern(const std::string& path) {
  std::string escaped;
  for (const char c : path) escaped.append(c == '%' ? 2 : 1, c);
  return escaped;
}

}  // namespace

SlurmJobIds submit_to_slurm(const SlurmJob& job) {
  const std::filesystem::path script = std::filesystem::absolute(job.directory / "job.sh");
  const int task_count = std::min(job.shard_count, kMaxArrayTasks);
  OutputGuard guard;
  guard.add_root(job.directory.parent_path());  // The last path component is generated, not user-specified.
  StagedFiles files(guard);
  files.add(script, kScript);
  files.commit();
  const auto submit_job = [&](const std::string& name, const std::string& option, std::string_view log,
                              const std::vector<std::string>& command) {
    std::vector<std::string> arguments = {
        "sbatch", "--parsable", "--job-name=texkiln-" + name, option,
        format_text("--output={}/{}", escape_log_pattern(script.parent_path().string()), log)};
    if (job.thread_count > 0) arguments.push_back(format_text("--cpus-per-task={}", job.thread_count));
    arguments.insert(arguments.end(), {script.string(), std::to_string(job.shard_count), std::to_string(task_count)});
    arguments.append_range(command);
    const std::string output = run_program(std::move(arguments));
    return output.substr(0, output.find_first_of(";\n"));  // A cluster name may follow the job ID.
  };
  SlurmJobIds ids = {submit_job("shard", format_text("--array=1-{}", task_count), "shard-%a.log", job.shard_command)};
  // With afterok, a failed task would leave the merge pending forever; with afterany, it reports the missing shards.
  try {
    ids.merge_id = submit_job("merge", "--dependency=afterany:" + ids.array_id, "merge.log", job.merge_command);
  } catch (const MachineError& error) {
    try {
      run_program({"scancel", ids.array_id});
    } catch (const MachineError&) {
      throw MachineError("{} Its shards are still queued; run `scancel {}`.", error.what(), ids.array_id);
    }
    throw;
  }
  return ids;
}

std::string to_json(const SlurmJob& job, const SlurmJobIds& ids) {
  return serialize_json({{"array_job", ids.array_id},
                         {"merge_job", ids.merge_id},
                         {"shards", job.shard_count},
                         {"folder", job.directory.string()}});
}

}  // namespace texkiln
