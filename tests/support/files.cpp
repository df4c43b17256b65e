#include "support/files.h"
#include "support/testing.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace texkiln::test {

TempDirectory::TempDirectory() {
  std::string pattern = (fs::temp_directory_path() / "texkiln-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("mkdtemp failed for " + pattern);
  path_ = pattern;
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDirectory::write_file(std::string_view name, std::string_view bytes) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  // Test inputs are the fuzzers' seed corpus.
  if (const char* corpus_directory = std::getenv("TEXKILN_KEEP_INPUTS")) {
    const std::string content_hash = std::to_string(std::hash<std::string_view>()(bytes));
    std::ofstream(fs::path(corpus_directory) / (content_hash + file.extension().string()), std::ios::binary) << bytes;
  }
  return file;
}

std::vector<std::string> TempDirectory::list_files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path_).string());
  }
  std::ranges::sort(names);
  return names;
}

std::string read_bytes(const fs::path& get_path) {
  const std::ifstream file(get_path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + get_path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::optional<fs::path> get_external_models_directory() {
  const char* directory = std::getenv("TEXKILN_MODELS");
  if (directory == nullptr || *directory == '\0') return std::nullopt;
  return directory;
}

}  // namespace texkiln::test
