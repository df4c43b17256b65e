#include "pipeline/shard_file.h"

#include <sstream>

#include "support/files.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

std::string make_small_shard() {
  const TempDirectory directory;
  OutputGuard guard;
  StagedFiles files(guard);
  ShardWriter writer(files, directory / "s",
                     {{2, 3}, {{{"MODEL", "a\xFF.obj"}, {"--mips", ""}}, "/w"}, "a.obj", 77, "d"});
  writer.add_record(1, 9, "record");
  writer.finish_file();
  files.commit();
  return read_bytes(directory / "s");
}

void parse_shard(const std::string& bytes) {
  std::istringstream stream(bytes);
  ShardReader reader(stream, "s");
  reader.read_header();
  reader.read_entries();
}

TEST(ShardFile, RoundTripsHeaderAndRecords) {
  std::istringstream stream(make_small_shard());
  ShardReader reader(stream, "s");
  const ShardHeader header = reader.read_header();
  EXPECT_EQ(header.job.options, (std::vector<GivenOption>{{"MODEL", "a\xFF.obj"}, {"--mips", ""}}));
  EXPECT_EQ(header.key, 77U);
  EXPECT_EQ(header.number.index, 2);
  const ShardEntry entry = reader.read_entries().at(0);
  EXPECT_EQ(entry.tile, 9U);
  EXPECT_EQ(reader.read_record(entry), "record");
}

TEST(ShardFile, RejectsEveryTruncationAndCorruptByte) {
  const std::string original = make_small_shard();
  EXPECT_THAT(get_error_message([&] { parse_shard(original + "x"); }), StartsWith("s: "));
  for (std::size_t k = 0; k < original.size(); ++k) {
    std::string corrupted = original;
    corrupted[k] ^= 0x10;
    EXPECT_THAT(get_error_message([&] { parse_shard(corrupted); }), StartsWith("s: ")) << k;
    EXPECT_THAT(get_error_message([&] { parse_shard(original.substr(0, k)); }), StartsWith("s: ")) << k;
  }
}

}  // namespace
}  // namespace texkiln::test
