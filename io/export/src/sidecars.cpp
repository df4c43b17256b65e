#include "sidecars.h"

#include <fstream>

#include "base/digest.h"
#include "base/text.h"
#include "file/real_path.h"
#include "gltf/uri.h"
#include "gltf_asset.h"
#include "texkiln/error.h"
#include "texkiln/export_model.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;
using exporter::Json;

bool file_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool file_equals(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  return fs::file_size(path, ignored) == bytes.size() && read_file(path) == bytes;
}

void for_each_uri(Json& root, const std::function<void(Json&)>& visit) {
  for (const char* path : {"buffers/*/uri", "images/*/uri"}) exporter::for_each_json_match(root, path, visit);
}

/// Returns the canonical paths of the existing files that `model` references; none if it is not a readable .gltf.
std::set<fs::path> list_sidecars(const fs::path& model, InputFiles& resolver) {
  std::set<fs::path> files;
  std::error_code ignored;
  if (get_lower_case_extension(model) != ".gltf" || !fs::is_regular_file(model, ignored)) return files;
  Json root = Json::parse(std::ifstream(model), nullptr, /*allow_exceptions=*/false);
  for_each_uri(root, [&](const Json& uri) {
    if (!uri.is_string() || gltf::is_data_uri(uri.get_ref<const std::string&>())) return;
    try {
      files.insert(get_real_path(gltf::resolve_uri(resolver, model, uri.get_ref<const std::string&>())));
    } catch (const InputError&) {
      // A missing file cannot be overwritten.
    }
  });
  return files;
}

}  // namespace

namespace exporter {

std::string encode_uri(const fs::path& relative) {
  std::string uri;
  for (const unsigned char c : relative.generic_string()) {
    const bool is_safe = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                         std::string_view("-._~/").find(static_cast<char>(c)) != std::string_view::npos;
    uri += is_safe ? std::string(1, static_cast<char>(c)) : format_text("%{:02X}", c);
  }
  return uri;
}

fs::path add_hash_to_name(fs::path path, std::string_view bytes, std::string_view label) {
  return path.replace_extension(
      format_text(".{}{:012x}{}", label, Digest().add_bytes(bytes).get_hash() >> 16, path.extension().string()));
}

SidecarNamer::SidecarNamer(const fs::path& output, const InputFiles& inputs)
    : directory_(output.parent_path()), inputs_(inputs) {
  InputFiles resolver;
  replaceable_files_ = list_sidecars(output, resolver);
  if (replaceable_files_.empty()) return;
  // A copy or backup of the previous export references the same files.
  std::error_code ignored;
  for (const fs::path& sibling : fs::directory_iterator(directory_.empty() ? "." : directory_, ignored)) {
    if (get_lower_case_extension(sibling) != ".gltf" || get_real_path(sibling) == get_real_path(output)) continue;
    for (const fs::path& file : list_sidecars(sibling, resolver)) replaceable_files_.erase(file);
  }
}

fs::path SidecarNamer::choose_name(const fs::path& name, std::string_view bytes) const {
  const fs::path path = directory_ / name;
  const bool is_replaceable = replaceable_files_.contains(get_real_path(path)) && !inputs_.contains_file(path);
  return !file_exists(path) || is_replaceable || file_equals(path, bytes) ? name : add_hash_to_name(name, bytes);
}

}  // namespace exporter

// A sidecar cannot be replaced while the previous export references it. So an interim .gltf is committed first, which
// references copies under temporary names; the final names are written afterwards.
void stage_export(const ExportedModel& model, StagedFiles& files) {
  const ExportedFile& root_file = model.files.back();
  const fs::path directory = root_file.path.parent_path();
  const auto get_uri = [&](const fs::path& path) { return exporter::encode_uri(path.lexically_relative(directory)); };
  std::vector<const ExportedFile*> replacements;
  std::map<std::string, std::string> interim_uris;
  for (const ExportedFile& file : std::span(model.files).first(model.files.size() - 1)) {
    if (!file_exists(file.path)) {
      files.add(file.path, file.bytes);
    } else if (!file_equals(file.path, file.bytes)) {
      const fs::path interim = exporter::add_hash_to_name(file.path, file.bytes, "interim-");
      files.add(interim, file.bytes);
      files.remove_after_commit(interim);
      interim_uris[get_uri(file.path)] = get_uri(interim);
      replacements.push_back(&file);
    }
  }
  files.add_barrier();
  if (replacements.empty() && file_equals(root_file.path, root_file.bytes)) return;
  if (!replacements.empty()) {
    Json interim_root = Json::parse(root_file.bytes);
    for_each_uri(interim_root, [&](Json& uri) {
      if (const auto entry = interim_uris.find(uri); entry != interim_uris.end()) uri = entry->second;
    });
    files.add(root_file.path, interim_root.dump());
    files.add_barrier();
    for (const ExportedFile* file : replacements) files.add(file->path, file->bytes);
    files.add_barrier();
  }
  files.add(root_file.path, root_file.bytes);
}

}  // namespace texkiln
