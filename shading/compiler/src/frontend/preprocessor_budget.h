// glslang's preprocessor has no limit and no callback, and 40 macros that each double the last expand for hours. It
// calls strlen for every token, so the build redirects that symbol to a function that counts.
#pragma once

#include <cstdint>

namespace texkiln::glsl {

/// While it exists, glslang throws PreprocessorBudget::Exceeded on this thread after `step_count` steps, of which a
/// token takes one to three. glslang has no unwinding code, so it then leaks a bounded amount of memory.
class PreprocessorBudget {
 public:
  struct Exceeded {};

  explicit PreprocessorBudget(std::int64_t step_count);
  ~PreprocessorBudget();
  PreprocessorBudget(const PreprocessorBudget&) = delete;
  PreprocessorBudget& operator=(const PreprocessorBudget&) = delete;
};

}  // namespace texkiln::glsl
