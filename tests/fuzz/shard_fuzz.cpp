// The input is a shard of a 68x8 bake. Its checksums are recomputed, and its tiles then pass through the merge stages.
#include <map>
#include <sstream>

#include "base/digest.h"
#include "fuzz/fuzz.h"
#include "pipeline/shard_file.h"
#include "support/scenes.h"
#include "texkiln/normals.h"
#include "texkiln/tile_records.h"

using namespace texkiln;
using namespace texkiln::test;

namespace {

std::string fix_checksums(std::string bytes) {
  constexpr std::size_t kFileHeaderSize = 12, kChunkHeaderSize = 12, kChecksumSize = 8;
  for (std::size_t offset = kFileHeaderSize; offset + kChunkHeaderSize <= bytes.size();) {
    const std::size_t length = kChunkHeaderSize + read_uint32(bytes, offset + 8);
    if (offset + length + kChecksumSize > bytes.size()) break;
    bytes.replace(offset + length, kChecksumSize,
                  to_bytes(Digest().add_bytes(bytes.substr(offset, length)).get_hash()));
    offset += length + kChecksumSize;
  }
  return bytes;
}

/// Returns two UV islands that share a seam and together span both tiles.
Scene make_seam_scene() {
  Scene scene = make_scene(make_rectangle({0.1F, 0.1F}, {0.5F, 0.9F}));
  const std::size_t first_vertex = scene.mesh.positions.size();
  add_object(scene, "right", make_rectangle({0.5F, 0.1F}, {0.9F, 0.9F}));
  for (std::size_t k = first_vertex; k < scene.mesh.positions.size(); ++k) scene.mesh.uvs[0][k].x += 0.08F;
  set_normals(scene);
  return scene;
}

BakeOptions make_bake_options(const ShardHeader& header) {
  BakeOptions options = {.size = {68, 8}, .atlas = {.split = Split::kNone}, .margin = 2};
  const Depth depth = header.key % 2 == 0 ? Depth::kUint8 : Depth::kFloat;
  for (const auto& [name, value] : header.job.options) {
    if (name == "--map") options.maps.push_back({&find_map(value), depth});
    options.mips |= name == "--mips";
    if (name == "--denoise") options.rays.denoise = true;
    if (name == "--stitch") options.stitch = true;
  }
  return options;
}

void merge_shard(const std::string& bytes) {
  std::istringstream stream(bytes);
  ShardReader reader(stream, "a.shard");
  const BakeOptions options = make_bake_options(reader.read_header());
  std::map<int, std::string> records;
  for (const ShardEntry& entry : reader.read_entries()) records[entry.tile] = reader.read_record(entry);

  static const Scene scene = make_seam_scene();
  const BakePlan plan = plan_bake(scene, options);
  Baker baker(scene, options);
  replay_records(baker, [&](const Page&, int tile) { return records[tile]; });
  BakedPage page;
  baker.bake(plan, plan.pages.at(0), page);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return run_ignoring_input_error([&] { merge_shard(fix_checksums(bytes_to_string(data, size))); });
}
