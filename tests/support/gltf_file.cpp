#include "support/gltf_file.h"

#include <map>
#include <nlohmann/json.hpp>

#include "gltf/load_gltf.h"
#include "texkiln/compute.h"

namespace texkiln::test {
namespace {

using Json = nlohmann::json;

std::string encode_uint32(std::size_t value) { return to_bytes<std::uint32_t>({static_cast<std::uint32_t>(value)}); }

void pad_to_4_bytes(std::string& bytes, char padding) { bytes.resize((bytes.size() + 3) / 4 * 4, padding); }

}  // namespace

GltfFile::GltfFile()
    : root_(std::make_unique<Json>(Json::parse(R"({
    "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]})"))) {
  add_attribute<float>("POSITION", "VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0});
}

GltfFile::~GltfFile() = default;

GltfFile& GltfFile::set_json(const std::string& pointer, const std::string& json) {
  (*root_)[Json::json_pointer(pointer)] = Json::parse(json);
  return *this;
}

GltfFile& GltfFile::erase_json(const std::string& pointer) {
  const Json::json_pointer json_pointer(pointer);
  root_->at(json_pointer.parent_pointer()).erase(json_pointer.back());
  return *this;
}

int GltfFile::add_view(const std::string& bytes) {
  Json& views = (*root_)["bufferViews"];
  views.push_back({{"buffer", 0}, {"byteOffset", buffer_.size()}, {"byteLength", bytes.size()}});
  buffer_ += bytes;
  pad_to_4_bytes(buffer_, '\0');
  (*root_)["buffers"][0]["byteLength"] = buffer_.size();
  return static_cast<int>(views.size()) - 1;
}

int GltfFile::add_accessor(const std::string& type, int component_type, const std::string& bytes,
                           std::size_t value_count, bool normalized) {
  const std::map<std::string, int> component_counts = {
      {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
  Json& accessors = (*root_)["accessors"];
  accessors.push_back({{"bufferView", add_view(bytes)},
                       {"type", type},
                       {"componentType", component_type},
                       {"count", value_count / component_counts.at(type)},
                       {"normalized", normalized}});
  return static_cast<int>(accessors.size()) - 1;
}

std::string GltfFile::to_json() const { return root_->dump(); }

std::string GltfFile::to_glb() const {
  std::string text = to_json();
  pad_to_4_bytes(text, ' ');
  const std::string chunks =
      encode_uint32(text.size()) + "JSON" + text + encode_uint32(buffer_.size()) + "BIN" + '\0' + buffer_;
  return "glTF" + encode_uint32(2) + encode_uint32(12 + chunks.size()) + chunks;
}

Scene GltfFile::load_scene(const std::string& name, const std::string& bytes) const {
  return load_gltf_scene(directory.write_file(name, bytes));
}

std::string GltfFile::get_load_error() const {
  return get_error_message([&] { load_scene(); });
}

Scene load_gltf_scene(const std::filesystem::path& path) {
  Scene scene;
  run_in_task_arena({}, [&] { scene = load_gltf(path, std::make_shared<InputFiles>()); });
  return scene;
}

std::string make_data_uri(const std::string& bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const unsigned byte_pair =
        static_cast<std::uint8_t>(bytes[bit / 8]) << 8 | static_cast<std::uint8_t>(bytes[bit / 8 + 1]);
    text += kDigits[byte_pair >> (10 - bit % 8) & 63];
  }
  pad_to_4_bytes(text, '=');
  return "\"data:application/octet-stream;base64," + text + "\"";
}

testing::AssertionResult has_substring(const std::string& text, const std::string& substring) {
  if (text.find(substring) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << text << "' does not contain '" << substring << "'";
}

}  // namespace texkiln::test
