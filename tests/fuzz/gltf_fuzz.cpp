// The input is a .gltf or .glb file. Byte mutations rarely yield valid JSON, so most mutations are structure-aware.
#include <nlohmann/json.hpp>
#include <vector>

#include "fuzz/exercise_model.h"
#include "gltf/glb.h"
#include "support/files.h"
#include "support/random.h"

using namespace texkiln;
using namespace texkiln::test;
using Json = nlohmann::json;

namespace {

void collect_values(Json& value, std::vector<Json*>& values) {
  values.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& child : value) collect_values(child, values);
}

void mutate_value(Json& root, Random& random) {
  static const Json kEdgeCases =
      Json::parse(R"([null, true, "", [], {}, [[]], [{}], -1, 0.5, 1e-40, 3e38, -3e38, 255, 256,
    2147483647, 4294967295, 1099511627775, 5120, 5121, 5122, 5123, 5125, 5126, "SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"])");
  std::vector<Json*> values;
  collect_values(root, values);
  const auto pick_random = [&](const auto& items) -> auto& { return items[random.next_int(0, items.size() - 1)]; };
  Json& value = *pick_random(values);
  const Json other = *pick_random(values);
  if (random.is_one_in(4)) {
    value = pick_random(kEdgeCases);
  } else if (value.is_number()) {
    value = random.is_one_in(3) && other.is_number() ? other : Json(random.next_int(0, 12));
  } else if (value.is_structured() && !value.empty() && random.is_one_in(2)) {
    value.erase(std::next(value.begin(), random.next_int(0, value.size() - 1)));
  } else if (value.is_array()) {
    value.push_back(value.empty() ? other : pick_random(value));
  } else if (value.is_object() && other.is_object()) {
    value.update(other);
  } else {
    value = other;
  }
}

std::string make_glb_chunk(std::string bytes, std::string_view type) {
  bytes.resize((bytes.size() + 3) / 4 * 4, ' ');
  return to_bytes<std::uint32_t>(bytes.size()).append(type) + bytes;
}

std::string mutate_chunks(const gltf::GlbChunks& chunks, Random& random) {
  std::string json(chunks.json.get_view()), binary(chunks.binary ? chunks.binary->get_view() : "");
  if (chunks.binary && random.is_one_in(4)) {
    mutate_bytes(binary, 0);
    binary.resize(chunks.binary->get_view().size());
  } else if (Json root = Json::parse(json, nullptr, false); root.is_object() && !random.is_one_in(4)) {
    mutate_value(root, random);
    json = root.dump();
  } else {
    mutate_bytes(json, 64);
  }
  if (!chunks.binary) return json;
  const std::string body = make_glb_chunk(json, "JSON") + make_glb_chunk(binary, {"BIN\0", 4});
  return "glTF" + to_bytes<std::uint32_t>(2) + to_bytes<std::uint32_t>(12 + body.size()) + body;
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  Random random(seed);
  try {
    if (!random.is_one_in(16))
      return copy_to_fuzzer(mutate_chunks(gltf::split_chunks(gltf::SharedBytes(bytes_to_string(data, size))), random),
                            data, max_size);
  } catch (const InputError&) {
    // A malformed GLB cannot be split into chunks; fall back to byte mutation.
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const TempDirectory directory;
  return run_ignoring_input_error([&] { exercise_model(directory.write_file("m.glb", bytes_to_string(data, size))); });
}
