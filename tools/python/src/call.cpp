#include "call.h"

#include <pthread.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "texkiln/error.h"

namespace texkiln::python {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 50ms;

std::atomic<int> active_call_count = 0;
std::atomic<std::thread::id> exiting_thread;

bool is_abandoned_thread() {
  return exiting_thread != std::thread::id() && exiting_thread != std::this_thread::get_id();
}

}  // namespace

Call::Call(nb::handle progress, Compute& compute) : progress_callback_(progress) {
  compute.cancel = &is_cancelled_;
  if (progress.is_none()) return;
  if (PyCallable_Check(progress.ptr()) == 0) throw nb::type_error("progress: expected a callable or None.");
  compute.progress = [this](std::string_view stage, double fraction) {
    const std::scoped_lock lock(mutex_);
    // Concurrent reports may arrive out of order.
    if (pending_progress_ && pending_progress_->stage == stage)
      fraction = std::max(fraction, pending_progress_->fraction);
    pending_progress_ = {std::string(stage), fraction};
  };
}

void Call::run_task(const std::function<void()>& task) {
  std::exception_ptr task_error;
  std::thread worker([&] {
    try {
      task();
    } catch (...) {
      task_error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    is_finished_ = true;
    changed_.notify_all();
  });
  ++active_call_count;
  for (bool is_finished = false; !is_finished;) {
    is_finished = wait_for_event();
    serve_requests();
  }
  worker.join();
  --active_call_count;
  if (python_error_) std::rethrow_exception(python_error_);
  if (task_error) std::rethrow_exception(task_error);
}

bool Call::wait_for_event() {
  const nb::gil_scoped_release release;
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPollInterval, [this] { return is_finished_ || pending_callback_ != nullptr; });
  if (!is_abandoned_thread()) return is_finished_;
  // A finalizing interpreter would terminate this thread when it takes the GIL, through frames that cannot unwind.
  is_cancelled_ = true;
  for (; !is_finished_; changed_.wait_for(lock, kPollInterval)) {
    pending_callback_ = nullptr;
    changed_.notify_all();
  }
  --active_call_count;
  lock.unlock();
  while (true) pause();
}

void Call::serve_requests() {
  std::unique_lock lock(mutex_);
  const std::optional<Progress> progress = std::exchange(pending_progress_, std::nullopt);
  const std::function<void()>* const callback = pending_callback_;
  lock.unlock();
  try {
    if (!python_error_) {
      if (PyErr_CheckSignals() != 0) nb::raise_python_error();
      if (progress) progress_callback_(progress->stage.c_str(), progress->fraction);
      if (callback != nullptr) (*callback)();
    }
  } catch (const std::exception&) {
    python_error_ = std::current_exception();
    is_cancelled_ = true;
  }
  if (callback == nullptr) return;
  lock.lock();
  pending_callback_ = nullptr;
  changed_.notify_all();
}

void Call::run_callback(const std::function<void()>& callback) {
  std::unique_lock lock(mutex_);
  pending_callback_ = &callback;
  changed_.notify_all();
  changed_.wait(lock, [this] { return pending_callback_ == nullptr; });
  if (is_cancelled_) throw Cancelled();
}

void Call::register_exit_handler() {
  pthread_atfork(nullptr, nullptr, [] { active_call_count = 0; });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    exiting_thread = std::this_thread::get_id();
    const nb::gil_scoped_release release;
    while (active_call_count > 0) std::this_thread::sleep_for(1ms);
  }));
}

}  // namespace texkiln::python
