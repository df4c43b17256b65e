#include "texkiln/staged_files.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "support/files.h"
#include "support/testing.h"
#include "texkiln/compute.h"

namespace texkiln::test {
namespace {

using Names = std::vector<std::string>;

void stage_and_commit(const fs::path& path, std::string_view bytes) {
  OutputGuard guard;
  StagedFiles files(guard);
  files.add(path, bytes);
  files.commit();
}

TEST(StagedFiles, FilesAppearOnCommit) {
  const TempDirectory directory;
  directory.write_file("a.png", "old");
  OutputGuard guard;
  StagedFiles files(guard);
  files.add(directory / "a.png", "new");
  files.add(directory / "x/y/b.png", "");
  EXPECT_EQ(read_bytes(directory / "a.png"), "old");
  EXPECT_FALSE(fs::exists(directory / "x/y/b.png"));
  EXPECT_EQ(directory.list_files().front().front(), '.');
  files.commit();
  EXPECT_EQ(read_bytes(directory / "a.png"), "new");
  EXPECT_EQ(directory.list_files(), (Names{"a.png", "x/y/b.png"}));
}

TEST(StagedFiles, RollsBackWithoutCommit) {
  const TempDirectory directory;
  directory.write_file("a.png", "old");
  fs::create_directory(directory / "empty");
  {
    OutputGuard guard;
    StagedFiles files(guard);
    files.add(directory / "a.png", "new");
    files.add(directory / "empty/x/y/b.png", "new");
  }
  EXPECT_EQ(read_bytes(directory / "a.png"), "old");
  EXPECT_EQ(directory.list_files(), Names{"a.png"});
  EXPECT_TRUE(fs::is_empty(directory / "empty"));
}

TEST(StagedFiles, PreservesPermissionsOrAppliesUmask) {
  const TempDirectory directory;
  fs::permissions(directory.write_file("old.png", "old"), fs::perms{0664});
  const mode_t old_umask = umask(027);
  stage_and_commit(directory / "old.png", "new");
  stage_and_commit(directory / "new.png", "new");
  umask(old_umask);
  EXPECT_EQ(fs::status(directory / "old.png").permissions(), fs::perms{0664});
  EXPECT_EQ(fs::status(directory / "new.png").permissions(), fs::perms{0640});
}

TEST(StagedFiles, FollowsSymlinks) {
  const TempDirectory directory;
  fs::create_directory(directory / "assets");
  fs::create_symlink("assets/second", directory / "first");
  fs::create_symlink("real.png", directory / "assets/second");
  fs::create_directory_symlink("assets", directory / "shortcut");
  for (const std::string_view path : {"first", "shortcut/second"}) {  // real.png does not exist in the first iteration.
    stage_and_commit(directory / path, path);
    EXPECT_EQ(read_bytes(directory / "assets/real.png"), path);
    EXPECT_TRUE(fs::is_symlink(directory / path));
  }
}

TEST(StagedFiles, AcceptsRelativeNameOfMaximumLength) {
  const TempDirectory directory;
  const fs::path old_cwd = fs::current_path();
  fs::current_path(directory.get_path());
  const std::string name(255, 'n');
  EXPECT_NO_THROW(stage_and_commit(name, "new"));
  fs::current_path(old_cwd);
  EXPECT_EQ(directory.list_files(), Names{name});
}

TEST(StagedFiles, RejectsInvalidDestinationImmediately) {
  const TempDirectory directory;
  directory.write_file("folder/file", "old");
  ASSERT_EQ(mkfifo((directory / "pipe").c_str(), 0600), 0);
  fs::create_symlink("loop", directory / "loop");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"folder", "a directory"},      {"new/", "a directory"},
      {"pipe", "not a regular file"}, {"folder/file/a.png", "Not a directory"},
      {"loop", "symbolic links"},     {std::string(256, 'n'), "too long"}};
  for (const auto& name_and_message : cases) {
    const fs::path path = directory / name_and_message.first;
    const std::string message = get_error_message([&] { stage_and_commit(path, "new"); });
    EXPECT_TRUE(message.starts_with(path.string())) << message;
    EXPECT_NE(message.find(name_and_message.second), std::string::npos) << message;
  }
  fs::remove(directory / "loop");
  EXPECT_EQ(directory.list_files(), (Names{"folder/file", "pipe"}));
  EXPECT_FALSE(fs::exists(directory / "new"));
}

TEST(StagedFiles, FullDiskThrowsMachineErrorAndRemovesTemporaryFiles) {
  const TempDirectory directory;
  directory.write_file("a.png", "old");
  rlimit old_limit{};
  getrlimit(RLIMIT_FSIZE, &old_limit);
  const rlimit small_limit = {100, old_limit.rlim_max};
  const auto old_handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small_limit);
  const std::string message = get_error_message<MachineError>([&] {
    OutputGuard guard;
    StagedFiles files(guard);
    files.add(directory / "small.png", "fits");
    files.add(directory / "a.png", std::string(101, 'x'));
  });
  setrlimit(RLIMIT_FSIZE, &old_limit);
  std::signal(SIGXFSZ, old_handler);
  EXPECT_NE(message.find("a.png: cannot be written"), std::string::npos) << message;
  EXPECT_EQ(read_bytes(directory / "a.png"), "old");
  EXPECT_EQ(directory.list_files(), Names{"a.png"});
}

TEST(StagedFiles, AddingFilesIsThreadSafe) {
  const TempDirectory directory;
  const auto make_path = [&](std::size_t i) { return directory / "x/y" / std::to_string(i); };
  OutputGuard guard;
  StagedFiles files(guard);
  run_in_task_arena({.threads = 7},
                    [&] { parallel_for_each(64, [&](std::size_t i) { files.add(make_path(i), std::to_string(i)); }); });
  files.commit();
  EXPECT_EQ(directory.list_files().size(), 64U);
  for (std::size_t i = 0; i < 64; ++i) EXPECT_EQ(read_bytes(make_path(i)), std::to_string(i));
}

}  // namespace
}  // namespace texkiln::test
