// Vectors and matrices as lists of scalars. Matrices are column-major.
#pragma once

#include <algorithm>
#include <span>

#include "ir/arithmetic.h"

namespace texkiln::glsl {

/// Applies `function` component-wise. Scalars are broadcast.
template <typename Function, typename... Vectors>
Values map_components(const Function& function, const Vectors&... vectors) {
  Values result(std::max({vectors.size()...}));
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = function(vectors[vectors.size() == 1 ? 0 : k]...);
  return result;
}

/// For a `function` with two results: returns all first results, followed by all second results.
template <typename Function, typename... Vectors>
Values map_component_pairs(const Function& function, const Vectors&... vectors) {
  const std::size_t size = std::max({vectors.size()...});
  Values result(2 * size);
  for (std::size_t k = 0; k < size; ++k) {
    const Values pair = function(vectors[k]...);
    result[k] = pair[0], result[size + k] = pair[1];
  }
  return result;
}

inline Values slice_values(const Values& values, std::size_t first, std::size_t count) {
  const auto range = std::span(values).subspan(first, count);
  return {range.begin(), range.end()};
}

inline void append_values(Values& values, const Values& suffix) {
  values.insert(values.end(), suffix.begin(), suffix.end());
}

inline Values scale_vector(const Values& vector, Value factor) {
  return map_components([&](Value x) { return x * factor; }, vector);
}

inline Value dot(const Values& a, const Values& b) {
  Value sum = a[0] * b[0];
  for (std::size_t k = 1; k < a.size(); ++k) sum = sum + a[k] * b[k];
  return sum;
}

}  // namespace texkiln::glsl
