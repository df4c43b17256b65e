// Helpers for all fuzz targets. A target may reject its input with InputError; any other exception is a bug.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "texkiln/compute.h"
#include "texkiln/error.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace texkiln::test {

inline std::string bytes_to_string(const std::uint8_t* data, std::size_t size) { return {data, data + size}; }

/// Copies at most `max_size` mutated `bytes` to libFuzzer's buffer `data`, and returns their count.
inline std::size_t copy_to_fuzzer(std::string_view bytes, std::uint8_t* data, std::size_t max_size) {
  return bytes.copy(reinterpret_cast<char*>(data), max_size);
}

/// Applies one of libFuzzer's built-in mutations to `bytes`, which may grow by up to `max_growth`.
inline void mutate_bytes(std::string& bytes, std::size_t max_growth) {
  const std::size_t size = bytes.size();
  bytes.resize(std::max<std::size_t>(size + max_growth, 1));
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
}

inline std::uint32_t read_uint32(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

template <typename T>
std::string to_bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline void check_invariant(bool condition, const char* description) {
  if (!condition) throw std::logic_error(description);
}

/// Runs `action` on one thread, so that coverage is deterministic for each input.
inline int run_ignoring_input_error(const std::function<void()>& action) {
  try {
    run_in_task_arena({.threads = 1}, action);
  } catch (const InputError&) {
    // Expected for most inputs.
  }
  return 0;
}

}  // namespace texkiln::test
