#include "engine_fixture.h"

namespace texkiln::test {
namespace {

class ProbesCommand : public EngineTest {
 protected:
  Json run_probes(Arguments options) const {
    options.insert(options.begin(),
                   {"probes", "@model.glb", "--grid", "3,1,2", "--at", "0,1,0", "--at=0,999,0", "--cube", "4"});
    return run_command(options);
  }
};

TEST_F(ProbesCommand, WritesProbesThatViewReads) {
  run_probes({"--sky", "0.5", "-o", "@probes.json"});
  const Json probes = read_json("probes.json")["probes"];
  ASSERT_EQ(probes.size(), 8U);
  EXPECT_EQ(probes[7]["position"], (Json{0, 999, 0}));
  EXPECT_NEAR(probes[7]["sh"][0][2], 3.545 / 2, 0.005);
  EXPECT_EQ(probes[7]["cube"], (Json{"probes_cube1.exr", "probes_cube1.mip1.exr", "probes_cube1.mip2.exr"}));
  EXPECT_EQ(read_image(get_path("probes_cube1.mip1.exr")).size(), (Size{2, 12}));
  EXPECT_NEAR(view_point("@model.glb", {"--probes", "@probes.json"}).x, 0.5, 0.02);
}

TEST_F(ProbesCommand, ShardsMergeToTheBytesOfOneRun) {
  run_probes({"-o", "@one/probes.json"});
  for (const char* shard : {"1/3", "3/3"}) run_probes({"--shard", shard, "-o", "@shards"});
  EXPECT_THAT(try_command({"merge", "@shards", "-o", "@merged/probes.json"}).err,
              HasSubstr("shard 2/3 has not finished"));
  run_probes({"--shard", "2/3", "-o", "@shards"});
  EXPECT_EQ(run_probes({"--shard", "2/3", "-o", "@shards"})["up_to_date"], true);
  run_command({"merge", "@shards", "-o", "@merged/probes.json"});
  for (const std::string name : {"probes.json", "probes_cube0.exr", "probes_cube0.mip2.exr"})
    EXPECT_EQ(read_bytes(get_path("merged/" + name)), read_bytes(get_path("one/" + name))) << name;
  add_lamp(1);
  EXPECT_THAT(try_command({"merge", "@shards", "-o", "@merged/probes.json"}).err, HasSubstr("stale"));
}

TEST_F(ProbesCommand, RebakesOnlyAfterAChange) {
  Arguments options = {"--incremental", "-o", "@probes.json"};
  const auto expect_one_rebake = [&] {
    EXPECT_EQ(run_probes(options)["up_to_date"], false);
    EXPECT_EQ(run_probes(options)["up_to_date"], true);
  };
  expect_one_rebake();
  add_lamp(1);
  expect_one_rebake();
  fs::remove(get_path("probes_cube0.mip1.exr"));
  expect_one_rebake();
  for (const char* option : {"--at=1,1,1", "--light-mode=lamp=live"}) {
    options.emplace_back(option);
    expect_one_rebake();
  }
}

TEST_F(ProbesCommand, ViewNamesTheFaultOfAnInvalidFile) {
  const std::string probe =
      R"({"position": [0, 0, 0], "sh": [[1,1,1],[0,0,0],[0,0,0],[0,0,0],[0,0,0],[0,0,0],[0,0,0],[0,0,0],[0,0,0]]})";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{", "parse error"},
           {std::string(100000, '['), "nested"},
           {R"({"version": 2})", "version"},
           {R"({"version": 1, "probes": []})", "no valid probe"},
           {R"({"version": 1, "probes": [{"position": [0, 0]}]})", "3 values"},
           {R"({"version": 1, "grid": {"counts": [2, 1, 1]}, "probes": [)" + probe + "]}", "counts"}}) {
    model_.directory.write_file("probes.json", text);
    const CommandResult result = try_command({"view", "@model.glb", "--probes", "@probes.json", "-o", "@view.png"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr("probes.json"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace texkiln::test
