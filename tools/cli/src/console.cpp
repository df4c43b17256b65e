#include "console.h"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/text.h"
#include "file/temporary_paths.h"
#include "standard_output.h"
#include "texkiln/error.h"

namespace texkiln::cli {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<int> last_signal = SIGINT;
sem_t signal_semaphore;

void handle_signal(int signal_number) {
  last_signal = signal_number;
  interrupted = true;
  sem_post(&signal_semaphore);
}

/// Ends the process if the job does not react to a signal in time: drivers, LLVM and decoders never test for one.
void start_watchdog() {
  sem_init(&signal_semaphore, 0, 0);
  std::thread([] {
    while (!interrupted) sem_wait(&signal_semaphore);
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    abandon_temporary_paths();
    Console::reraise_signal();
  }).detach();
}

}  // namespace

void Console::attach_to(Compute& compute) {
  // Cancellation unwinds the stack, which removes temporary files. A second signal terminates immediately.
  static std::once_flag watchdog_flag;
  std::call_once(watchdog_flag, start_watchdog);
  struct sigaction action = {};
  action.sa_handler = handle_signal;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited = {};
    sigaction(signal_number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal_number, &action, nullptr);  // Respects nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // Exceeding the file size limit then fails the write.
  compute.cancel = &interrupted;
  if (quiet || isatty(STDERR_FILENO) == 0) return;
  compute.progress = [this](std::string_view stage, double fraction) { show_progress(stage, fraction); };
}

void Console::reraise_signal() {
  std::signal(last_signal, SIG_DFL);
  std::raise(last_signal);
  std::_Exit(128 + last_signal);
}

void Console::show_progress(std::string_view stage, double fraction) {
  constexpr int kWidth = 30;
  const int percent = std::clamp(static_cast<int>(100 * fraction), 0, 100);
  std::string bar =
      format_text("{:<8} [{:<{}}] {:3}%", stage, std::string(percent * kWidth / 100, '#'), kWidth, percent);
  const std::lock_guard lock(mutex_);
  if (bar == progress_bar_) return;
  progress_bar_ = std::move(bar);
  std::fputs(("\r" + progress_bar_).c_str(), stderr);
}

void Console::erase_progress_bar() {
  if (!progress_bar_.empty()) std::fputs("\r\033[K", stderr);
  progress_bar_.clear();
}

void Console::write_line(std::string_view prefix, std::string_view text) {
  // Names from model files are untrusted and must not inject terminal control sequences.
  std::string line = format_text("{}{}\n", prefix, text);
  std::ranges::replace_if(line, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7F; }, '?');
  const std::lock_guard lock(mutex_);
  erase_progress_bar();
  std::fputs(line.c_str(), stderr);
}

void Console::log_info(std::string_view text) {
  if (!quiet) write_line("", text);
}

void Console::log_warning(std::string_view text) { write_line("texkiln: warning: ", text); }

void Console::log_error(std::string_view text) { write_line("texkiln: ", text); }

void Console::print_json(const std::string& text) {
  json = false;  // Print at most one JSON object.
  print_line(text);
}

void Console::print_line(const std::string& text) {
  if (json) return;
  erase_progress_bar();
  std::puts(text.c_str());
  flush_standard_output();
}

}  // namespace texkiln::cli
