// Draw files: our JSON format and piglit's .shader_test. docs/draw.md describes both.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texkiln/backend.h"
#include "texkiln/command_list.h"
#include "texkiln/input_files.h"

namespace TEXKILN_API texkiln {

/// An assertion that all pixels of a rectangle have one value.
struct PixelProbe {
  std::string location;      // In the file.
  std::size_t readback = 0;  // Among the list's ReadCommands.
  PixelRectangle rectangle;
  std::vector<double> expected;  // For the first channels, as stored: from 0 to 1 in a normalized target.
  std::array<double, 4> tolerance = {0.01, 0.01, 0.01, 0.01};
  bool is_warning = false;  // A mismatch does not fail the file.
};

struct DrawFile {
  CommandList commands;
  std::vector<PixelProbe> probes;
  bool requires_top_left_rule = false;
  std::size_t readback_count = 0;

  /// Returns the index of a readback of the current state, and appends `read` unless it repeats one of the last
  /// commands.
  std::size_t add_readback(const ReadCommand& read);
  std::vector<ReadCommand> list_readbacks() const;
};

/// Returns whether `path` has the extension of a draw file.
bool is_draw_file(const std::filesystem::path& path);

/// Compiles the shaders and loads the data. Throws InputError, which names any feature that is not supported.
DrawFile load_draw_file(const std::filesystem::path& path, InputFiles& inputs, const Compute& compute = {});

std::unique_ptr<DrawRenderer> create_renderer(const CommandList& list, const BackendOptions& backend,
                                              const Compute& compute);

struct DrawJob {
  std::vector<std::filesystem::path> files;
  std::filesystem::path output;  // Only with one file. An image, or .bin for the stored bytes. May be empty.
  ReadCommand attachment;
  BackendOptions backend;
  Compute compute;
};

struct DrawFileReport {
  std::filesystem::path path;
  std::string error;  // Why it was not drawn, if the job has several files.
  std::size_t probe_count = 0;
  std::vector<std::string> failures, warnings;
  std::uint64_t hash = 0;  // Of DrawJob::attachment at the end, top row first.
};

struct DrawReport {
  std::vector<DrawFileReport> files;
};

/// Throws InputError, unless there are several files; and MachineError and Cancelled.
DrawReport draw_files(const DrawJob& job);

std::string to_json(const DrawReport& report);

}  // namespace TEXKILN_API texkiln
