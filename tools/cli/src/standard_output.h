#pragma once

#include <filesystem>
#include <optional>

#include "console.h"
#include "file/temporary_paths.h"
#include "texkiln/image_file.h"

namespace texkiln::cli {

/// Throws MachineError if this or any earlier write to stdout has failed.
void flush_standard_output();

/// Implements `-o -`: the job writes a temporary file, which is copied to stdout only if it succeeds.
class StandardOutputFile {
 public:
  /// If `output` is "-", replaces it. The default `format` is EXR for a float `depth`, and otherwise PNG.
  StandardOutputFile(std::filesystem::path& output, std::optional<FileFormat> format, std::optional<Depth> depth,
                     const Console& console);

  /// If `path` is the temporary file, copies it to stdout and sets it to "-".
  void copy_file(std::filesystem::path& path) const;

 private:
  std::optional<TemporaryDirectory> directory_;
};

}  // namespace texkiln::cli
