#pragma once

#include <nanobind/nanobind.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "texkiln/compute.h"

namespace texkiln::python {

namespace nb = nanobind;

/// Runs one job on a thread of its own. The calling thread waits without the GIL, and wakes up to run signal handlers
/// and callbacks, since Python handles signals only on its main thread, and frameworks keep their modes per thread.
class Call {
 public:
  /// `progress` is None, or a callable that outlives this object. Sets the cancellation and progress of `compute`.
  Call(nb::handle progress, Compute& compute);

  /// Rethrows the exception of a signal handler or a callback, else that of `task`.
  void run_task(const std::function<void()>& task);

  /// For the task: runs `callback` on the calling thread with the GIL, and waits. Throws Cancelled if it throws.
  void run_callback(const std::function<void()>& callback);

  /// Makes the interpreter's exit cancel the calls of daemon threads, and wait for them.
  static void register_exit_handler();

 private:
  struct Progress {
    std::string stage;
    double fraction;
  };

  /// Returns whether the task has finished.
  bool wait_for_event();
  void serve_requests();

  nb::handle progress_callback_;
  std::atomic<bool> is_cancelled_ = false;
  std::exception_ptr python_error_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Progress> pending_progress_;
  const std::function<void()>* pending_callback_ = nullptr;
  bool is_finished_ = false;
};

}  // namespace texkiln::python
