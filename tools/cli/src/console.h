#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "texkiln/compute.h"

namespace texkiln::cli {

/// Messages and progress go to stderr, and JSON to stdout.
class Console {
 public:
  bool json = false, quiet = false;

  /// Makes `compute` show a progress bar if stderr is a terminal, and cancel on SIGINT, SIGTERM or SIGHUP.
  void attach_to(Compute& compute);
  /// Terminates the process with the signal that cancelled the job, as shells expect.
  [[noreturn]] static void reraise_signal();

  /// Writes one line to stderr, unless `quiet`.
  void log_info(std::string_view text);
  void log_warning(std::string_view text);
  void log_error(std::string_view text);
  /// Writes one line to stdout, unless `json`. Both throw MachineError if the write fails.
  void print_line(const std::string& text);
  void print_json(const std::string& text);

 private:
  void write_line(std::string_view prefix, std::string_view text);
  void show_progress(std::string_view stage, double fraction);
  void erase_progress_bar();

  std::mutex mutex_;
  std::string progress_bar_;  // The text currently displayed.
};

}  // namespace texkiln::cli
