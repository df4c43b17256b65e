#pragma once

#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"

namespace texkiln::test {

/// Runs texkiln with a temporary directory as the working directory.
class CliTestFixture : public testing::Test {
 protected:
  /// Runs `script` in bash, in `directory`, with the path of texkiln as "$0".
  CommandResult run_shell(const std::string& script) const {
    return run_program({"bash", "-c", "cd \"$1\" || exit\n" + script, get_texkiln_path(), directory.get_path()});
  }
  CommandResult run_command(const std::string& arguments) const { return run_shell("exec \"$0\" " + arguments); }

  void expect_success(const std::string& arguments) const {
    const CommandResult result = run_command(arguments);
    EXPECT_EQ(result.status, 0) << arguments << "\n" << result.err;
  }
  void expect_input_error(const std::string& arguments, const std::string& expected_message) const {
    const CommandResult result = run_command(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(expected_message)) << arguments;
  }

  /// Writes STEM.obj with one quad, and STEM.mtl with one material defined by `statements`.
  void write_model(const std::string& stem, const std::string& statements) const {
    const std::string mtl_name = std::filesystem::path(stem).filename().string() + ".mtl";
    directory.write_file(stem + ".obj", "mtllib " + mtl_name + "\nusemtl a\n" + make_obj_quad(0.125, 0.25));
    directory.write_file(stem + ".mtl", "newmtl a\n" + statements);
  }
  void write_texture(const std::string& name) const {
    directory.write_file(name, read_bytes(TEXKILN_EXAMPLES "/rock/stone.png"));
  }

  TempDirectory directory;
};

}  // namespace texkiln::test
