#include "texkiln/input_files.h"

#include <set>

#include "support/files.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

TEST(InputFiles, HashFollowsTheContentsAndOrderOfBlocks) {
  const TempDirectory directory;
  const std::string a(4 << 20, 'a'), b(4 << 20, 'b');
  std::set<std::uint64_t> hashes = {hash_file(directory / "missing")};
  for (const std::string& bytes : {std::string(), a, a + a, a + b, b + a, a + b + "c"}) {
    const fs::path path = directory.write_file("file", bytes);
    InputFiles inputs;
    EXPECT_TRUE(inputs.read_file(path) == bytes);
    EXPECT_EQ(inputs.get_hash(path), hash_file(path)) << bytes.size();
    EXPECT_TRUE(hashes.insert(hash_file(path)).second) << bytes.size();
  }
}

}  // namespace
}  // namespace texkiln::test
