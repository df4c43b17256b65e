// Tests that an interrupted bake never leaves a partial file at an output path.
#include <csignal>

#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

struct BakeCase {
  std::string name, arguments, output;
};

std::ostream& operator<<(std::ostream& out, const BakeCase& job) { return out << job.name; }

/// Each bake stages its first file long before it finishes, which leaves time to send a signal.
class Interruption : public CliTestFixture, public testing::WithParamInterface<BakeCase> {
 protected:
  Interruption() {
    write_model("m", "map_Kd wood.png\n");
    write_texture("wood.png");
    directory.write_file(GetParam().output, "earlier");
  }

  static std::string make_bake_script() { return "exec \"$0\" bake m.obj --threads 1 -o out " + GetParam().arguments; }

  CommandResult send_signal_after_staging(const std::string& signal_name) const {
    return run_shell(
        R"sh((until [ -n "$(compgen -G 'out/.texkiln-*')" ] || ! kill -0 $$; do sleep 0.002; done; kill -)sh" +
        signal_name + " $$) &\n" + make_bake_script());
  }

  void expect_files_unchanged(bool allow_temporary_files = false) const {
    std::vector<std::string> files = directory.list_files();
    if (allow_temporary_files)
      std::erase_if(files, [](const std::string& file) { return file.starts_with("out/.texkiln-"); });
    EXPECT_THAT(files, testing::UnorderedElementsAre("m.obj", "m.mtl", "wood.png", GetParam().output));
    EXPECT_EQ(read_bytes(directory / GetParam().output), "earlier");
  }
};

TEST_P(Interruption, FullDiskPreservesFiles) {
  const CommandResult result = run_shell("ulimit -f 64\n" + make_bake_script());
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("Free some space"));
  expect_files_unchanged();
}

TEST_P(Interruption, SigintPreservesFiles) {
  std::signal(SIGINT, SIG_DFL);  // A test started in the background has SIGINT ignored, which the child would inherit.
  EXPECT_EQ(send_signal_after_staging("INT").status, 128 + SIGINT);
  expect_files_unchanged();
}

TEST_P(Interruption, SigkillLeavesOnlyHiddenTemporaryFiles) {
  EXPECT_EQ(send_signal_after_staging("KILL").status, 128 + SIGKILL);
  expect_files_unchanged(true);
}

INSTANTIATE_TEST_SUITE_P(, Interruption,
                         testing::Values(BakeCase{"Banded", "--size 8192", "out/m_basecolor.png"},
                                         BakeCase{"Shard", "--size 4096 --shard 1/1", "out/m.1-of-1.shard"},
                                         BakeCase{"Export",
                                                  "--size 1500 --map mask,basecolor,normal,orm --export out/m.gltf",
                                                  "out/m.gltf"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace texkiln::test
