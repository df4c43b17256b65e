// Sidecar files of a .gltf: its buffer and its images.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "texkiln/input_files.h"

namespace texkiln::exporter {

std::string encode_uri(const std::filesystem::path& relative);

/// Converts NAME.EXT to NAME.`label`HASH.EXT, with the hash of `bytes`.
std::filesystem::path add_hash_to_name(std::filesystem::path path, std::string_view bytes, std::string_view label = "");

/// Prevents sidecars from overwriting any file that is not exclusive to the previous export.
class SidecarNamer {
 public:
  SidecarNamer(const std::filesystem::path& output, const InputFiles& inputs);

  /// Returns `name`, relative to the output directory, if it is available; else `name` with the hash of `bytes`.
  std::filesystem::path choose_name(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path directory_;
  const InputFiles& inputs_;
  std::set<std::filesystem::path> replaceable_files_;  // Referenced only by the previous export.
};

}  // namespace texkiln::exporter
