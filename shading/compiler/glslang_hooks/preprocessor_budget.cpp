#include "frontend/preprocessor_budget.h"

#include <cstring>
#include <limits>

namespace texkiln::glsl {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();
thread_local std::int64_t remaining_steps = kUnlimited;

}  // namespace

PreprocessorBudget::PreprocessorBudget(std::int64_t step_count) { remaining_steps = step_count; }
PreprocessorBudget::~PreprocessorBudget() { remaining_steps = kUnlimited; }

extern "C" std::size_t texkiln_counting_strlen(const char* text) {
  const std::size_t length = std::strlen(text);
  remaining_steps -= 1 + static_cast<std::int64_t>(length / 32);  // Long tokens use more memory.
  if (remaining_steps < 0) throw PreprocessorBudget::Exceeded();
  return length;
}

}  // namespace texkiln::glsl
