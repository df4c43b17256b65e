#pragma once

#include <forward_list>
#include <mutex>

namespace texkiln {

/// Scratch objects for the tasks of a nested parallel loop. It holds as many as have been in use at once.
template <typename T>
class ObjectPool {
 public:
  /// Calls `use` with an idle object, which is constructed from `arguments` if there is none. Thread-safe.
  template <typename Use, typename... Arguments>
  void use_object(const Use& use, const Arguments&... arguments) {
    std::forward_list<T> borrowed;
    std::unique_lock lock(mutex_);
    if (!idle_objects_.empty())
      borrowed.splice_after(borrowed.before_begin(), idle_objects_, idle_objects_.before_begin());
    lock.unlock();
    use(borrowed.empty() ? borrowed.emplace_front(arguments...) : borrowed.front());
    lock.lock();
    idle_objects_.splice_after(idle_objects_.before_begin(), borrowed);
  }

 private:
  std::mutex mutex_;
  std::forward_list<T> idle_objects_;
};

}  // namespace texkiln
