// Tests cache invalidation in incremental bakes, shards and Slurm jobs.
#include "pipeline/cache_key_builder.h"
#include "support/scenes.h"
#include "texkiln/model_file.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

class CacheKeys : public CliTestFixture {
 protected:
  CacheKeys() {
    write_model("m", "Kd 1 0 0");
    job = {.models = {directory / "m.obj"}, .output = directory / "out", .incremental = true};
    job.settings.bake.size = {16, 16};
  }

  ModelReport run_job() const { return bake_files(job).models.at(0); }
  bool is_up_to_date() const { return run_job().outputs.at(0).up_to_date; }

  BakeJob job;
};

TEST_F(CacheKeys, ModelModifiedAfterLoadingIsStale) {
  const auto compute_key = [&](const std::function<void()>& after_loading) {
    ModelReport report = {job.models[0]};
    const ModelJob model_job = plan_model(job, false, std::make_shared<InputFiles>(), report);
    after_loading();
    return CacheKeyBuilder(job, model_job).compute_shard_key();
  };
  const std::uint64_t original_key = compute_key([] {});
  EXPECT_EQ(compute_key([&] { write_model("m", "Kd 0 1 0"); }), original_key);
  EXPECT_NE(compute_key([] {}), original_key);
}

TEST_F(CacheKeys, RejectsTextureModifiedAfterHashing) {
  write_model("m", "map_Kd color.png");
  write_texture("color.png");
  const auto inputs = std::make_shared<InputFiles>();
  const Scene scene = load_model(directory / "m.obj", inputs);
  inputs->get_hash(directory / "color.png");
  directory.write_file("color.png", encode_image(make_image({1, 1}, [](int, int) { return Rgba8{}; }), {}));
  EXPECT_THAT(get_error_message([&] { scene.images[0].decode(); }), HasSubstr("changed while the job was running"));
}

TEST_F(CacheKeys, KeyDependsOnSettingsWithoutOptionText) {
  job.settings.maps = {"ao"};
  const auto occluder = std::make_shared<Scene>(make_scene(make_rectangle({0, 0}, {1, 1})));
  BakeOptions& options = job.settings.bake;
  const std::function<void()> mutations[] = {[] {},
                                             [&] { options.margin = 3; },
                                             [&] { options.rays.seed = 1; },
                                             [&] { options.rays.distance = 2; },
                                             [&] { options.atlas.only = {"*"}; },
                                             [&] { options.light.lights.emplace_back(); },
                                             [&] { options.rays.occluders = {occluder}; },
                                             [&] { occluder->mesh.positions[0].z = 1; },
                                             [&] { job.settings.normals.mode = NormalOptions::Mode::kFlat; },
                                             [&] { job.unwrap = true; },
                                             [&] { job.unwrapping.gutter = 2; }};
  for (int index = 0; const auto& mutate : mutations) {
    mutate();
    EXPECT_FALSE(is_up_to_date()) << index;
    EXPECT_TRUE(is_up_to_date()) << index++;
  }
  job.settings.compute.threads = 1;
  EXPECT_TRUE(is_up_to_date());
}

TEST_F(CacheKeys, MergeRejectsShardsWithDifferentSettings) {
  job.incremental = false;
  job.shard = ShardNumber{1, 1};
  ASSERT_FALSE(run_job().error);
  job.shard.reset();
  job.merge_from = job.output;
  EXPECT_FALSE(run_job().error);
  job.settings.bake.samples = 4;
  EXPECT_THAT(run_job().error.value_or(""), HasSubstr("stale"));
}

/// Provides a mock sbatch that only records its arguments in the file submission.N.
class MockSlurm : public CliTestFixture {
 protected:
  MockSlurm() {
    write_model("m", "");
    write_program("sbatch", R"(n=$(ls submission.* 2>/dev/null | wc -l)
[ "$n" != "$REFUSED_SUBMISSION" ] || exit 1
printf '%s\n' "$@" >submission.$n
echo $((100 + n)))");
    write_program("scancel", R"(echo "$@" >cancelled)");
  }

  void write_program(const std::string& name, const std::string& script) const {
    fs::permissions(directory.write_file("bin/" + name, "#!/bin/sh\n" + script), fs::perms::owner_all);
  }
  CommandResult submit_job(const std::string& arguments, const std::string& environment = "") const {
    return run_shell(environment + R"( PATH=$PWD/bin:$PATH "$0" bake m.obj -o out )" + arguments);
  }
  CommandResult run_submission(int submission_index, int task = 0) const {
    return run_shell(format_text(R"(mapfile -t words < <(sed -n '/job.sh$/,$p' submission.{})
SLURM_ARRAY_TASK_ID={} sh "${{words[@]}}")",
                                 submission_index, task));
  }
};

TEST_F(MockSlurm, MergeIgnoresShardsOfPreviousJob) {
  ASSERT_EQ(submit_job("--slurm 2 --size 16").status, 0);
  for (const int task : {1, 2}) ASSERT_EQ(run_submission(0, task).status, 0);
  ASSERT_EQ(submit_job("--slurm 1 --size 32").status, 0);
  const CommandResult early_merge = run_submission(3);
  EXPECT_EQ(early_merge.status, 2);
  EXPECT_THAT(early_merge.err, HasSubstr("no shard of job"));
  EXPECT_FALSE(fs::exists(directory / "out"));

  ASSERT_EQ(run_submission(2, 1).status, 0);
  ASSERT_EQ(run_submission(3).status, 0);
  EXPECT_EQ(read_image(directory / "out/m_basecolor.png").width(), 32);
}

TEST_F(MockSlurm, LargeJobRespectsDefaultArraySizeLimit) {
  ASSERT_EQ(submit_job("--slurm 2500 --threads 16 --size 16").status, 0);
  EXPECT_THAT(read_bytes(directory / "submission.0"),
              AllOf(HasSubstr("--array=1-1000\n"), HasSubstr("--cpus-per-task=16\n")));
  ASSERT_EQ(run_submission(0, 500).status, 0);
  EXPECT_THAT(directory.list_files(),
              testing::IsSupersetOf({"out.shards/m.500-of-2500.shard", "out.shards/m.1500-of-2500.shard",
                                     "out.shards/m.2500-of-2500.shard"}));
}

TEST_F(MockSlurm, FailedMergeSubmissionCancelsShardJobs) {
  EXPECT_EQ(submit_job("--slurm 2", "REFUSED_SUBMISSION=1").status, 3);
  EXPECT_EQ(read_bytes(directory / "cancelled"), "100\n");
}

}  // namespace
}  // namespace texkiln::test
