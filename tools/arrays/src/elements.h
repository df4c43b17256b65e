// Checked access to the elements of an Array. Each function throws InputError with the array's name.
#pragma once

#include <span>
#include <string_view>

#include "texkiln/array.h"

namespace texkiln::arrays {

inline bool is_float(DataType type) { return type >= DataType::kFloat16; }

/// Returns the product of the extents.
std::size_t count_elements(const Array& array);

[[noreturn]] void throw_shape_error(const Array& array, std::string_view expected);

/// Returns the row count of a nonempty 2D `array` whose column count is one of `column_counts`.
std::size_t count_rows(const Array& array, std::initializer_list<int> column_counts, std::size_t max_count);

/// Returns the size of a nonempty height x width, or height x width x channels.
Size get_image_size(const Array& array);

/// The elements of an array in row-major order. Refers to the array's memory if that has the type and layout already.
template <typename T>
class Elements {
 public:
  /// An integer T saturates, and requires an array of integers.
  explicit Elements(const Array& array);
  Elements(Elements&&) noexcept = default;
  Elements& operator=(Elements&&) noexcept = default;

  std::span<const T> get_values() const { return values_; }
  template <typename Row>
  std::span<const Row> get_rows() const {
    return {reinterpret_cast<const Row*>(values_.data()), values_.size_bytes() / sizeof(Row)};
  }

 private:
  std::vector<T> storage_;
  std::span<const T> values_;
};

/// Throws for element `index`, in row-major order, and gives its coordinates and value.
[[noreturn]] void throw_element_error(const Array& array, std::size_t index, std::string_view expected);

/// Requires numbers that are finite as T.
template <typename T = float>
Elements<T> read_finite_values(const Array& array);

/// Requires integers from `min` to `max`.
Elements<std::int32_t> read_integers(const Array& array, std::int32_t min, std::int32_t max);

/// Requires triangles x 3 indices below `vertex_count`. The rows are Triangles.
Elements<std::int32_t> read_triangles(const Array& indices, std::size_t vertex_count);

/// Copies the elements to `output` in row-major order, unconverted.
void copy_elements(const Array& array, std::byte* output);

/// A new row-major array, uninitialized.
template <typename T>
struct OutputArray {
  OutputArray(DataType type, std::vector<std::int64_t> shape) : array(make_array(type, nullptr, std::move(shape))) {
    const auto buffer = std::make_shared<AlignedBuffer>();
    buffer->reserve_bytes(count_elements(array) * get_element_size(type));
    array.data = buffer->data();
    array.owner = buffer;
    values = {reinterpret_cast<T*>(buffer->data()), count_elements(array) * get_element_size(type) / sizeof(T)};
  }

  Array array;
  std::span<T> values;
};

}  // namespace texkiln::arrays
