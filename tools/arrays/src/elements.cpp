#include "elements.h"

#include <cstring>
#include <utility>

#include "base/text.h"
#include "texkiln/exact_math.h"

namespace texkiln {
namespace arrays {
namespace {

struct Half {
  std::uint16_t bits;
};

/// Calls `visit` with a value of the C++ type of `type`.
template <typename Visit>
auto dispatch_type(DataType type, const Visit& visit) {
  switch (type) {
    case DataType::kBool:
    case DataType::kUint8: return visit(std::uint8_t{});
    case DataType::kInt8: return visit(std::int8_t{});
    case DataType::kInt16: return visit(std::int16_t{});
    case DataType::kUint16: return visit(std::uint16_t{});
    case DataType::kInt32: return visit(std::int32_t{});
    case DataType::kUint32: return visit(std::uint32_t{});
    case DataType::kInt64: return visit(std::int64_t{});
    case DataType::kUint64: return visit(std::uint64_t{});
    case DataType::kFloat16: return visit(Half{});
    case DataType::kFloat32: return visit(float{});
    default: return visit(double{});
  }
}

template <typename T, typename Stored>
T load_element(const std::byte* address) {
  Stored value;
  std::memcpy(&value, address, sizeof value);
  if constexpr (std::is_same_v<Stored, Half>) {
    return static_cast<T>(exact::half_to_float(value.bits));
  } else if constexpr (std::is_integral_v<T> && std::is_integral_v<Stored>) {
    using Limits = std::numeric_limits<T>;
    return std::in_range<T>(value) ? static_cast<T>(value) : value > 0 ? Limits::max() : Limits::min();
  } else {
    return static_cast<T>(value);
  }
}

/// Returns the address of element `index`, in row-major order.
const std::byte* locate_element(const Array& array, std::size_t index) {
  const std::byte* address = array.data;
  for (std::size_t axis = array.shape.size(); axis-- > 0; index /= array.shape[axis])
    address += static_cast<std::int64_t>(index % array.shape[axis]) * array.strides[axis];
  return address;
}

/// The longest runs of equally spaced elements.
struct Runs {
  std::size_t length = 1;
  std::int64_t stride = 0;
};

Runs find_runs(const Array& array) {
  Runs runs = {1, static_cast<std::int64_t>(get_element_size(array.type))};
  for (std::size_t axis = array.shape.size(); axis-- > 0;) {
    if (array.shape[axis] == 1) continue;
    if (runs.length == 1) runs.stride = array.strides[axis];
    if (array.strides[axis] != runs.stride * static_cast<std::int64_t>(runs.length)) break;
    runs.length *= array.shape[axis];
  }
  return runs;
}

/// Calls `visit(index, address)` for each element, in row-major order.
template <typename Visit>
void for_each_element(const Array& array, const Visit& visit) {
  const auto [length, stride] = find_runs(array);
  const std::size_t count = count_elements(array);
  // Runs are often three elements long, so the divisions of locate_element() are made once per row of runs.
  std::size_t axis = array.shape.size();
  for (std::size_t covered = 1; axis > 0 && covered * array.shape[axis - 1] <= length;) covered *= array.shape[--axis];
  const std::int64_t run_count = axis == 0 ? 1 : array.shape[axis - 1],
                     run_stride = axis == 0 ? 0 : array.strides[axis - 1];
  for (std::size_t index = 0; index < count;) {
    const std::byte* const row = locate_element(array, index);
    for (std::int64_t run = 0; run < run_count; ++run, index += length) {
      for (std::size_t k = 0; k < length; ++k)
        visit(index + k, row + run * run_stride + static_cast<std::int64_t>(k) * stride);
    }
  }
}

bool is_contiguous(const Array& array) {
  const Runs runs = find_runs(array);
  return runs.length == count_elements(array) && std::cmp_equal(runs.stride, get_element_size(array.type));
}

std::string format_shape(const Array& array) {
  return format_text("({}{})", join_text(array.shape, ", "), array.shape.size() == 1 ? "," : "");
}

/// Throws for the first of `values` that is not valid. The test of all has no branch, so that it vectorizes.
template <typename T, typename Predicate>
void check_values(const Array& array, std::span<const T> values, const Predicate& is_valid, std::string_view expected) {
  int invalid = 0;
  for (const T value : values) invalid |= is_valid(value) ? 0 : 1;
  if (invalid != 0) throw_element_error(array, std::ranges::find_if_not(values, is_valid) - values.begin(), expected);
}

}  // namespace

std::size_t count_elements(const Array& array) {
  // An array with strides of 0 can have any size.
  constexpr double kMaxCount = 0x1p36;
  double count = 1;
  for (const std::int64_t extent : array.shape) count *= static_cast<double>(extent);
  if (count > kMaxCount) throw InputError("{}: the shape {} is too large.", array.name, format_shape(array));
  return static_cast<std::size_t>(count);
}

void throw_shape_error(const Array& array, std::string_view expected) {
  throw InputError("{}: expected the shape {}, but it is {}.", array.name, expected, format_shape(array));
}

void throw_element_error(const Array& array, std::size_t index, std::string_view expected) {
  const std::string value = dispatch_type(array.type, [&]<typename Stored>(Stored) {
    using Printed = std::conditional_t<std::is_same_v<Stored, Half>, float, Stored>;
    return format_text("{}", load_element<Printed, Stored>(locate_element(array, index)));
  });
  std::vector<std::size_t> coordinates(array.shape.size());
  for (std::size_t axis = coordinates.size(); axis-- > 0; index /= array.shape[axis])
    coordinates[axis] = index % array.shape[axis];
  throw InputError("{}[{}] is {}, but must be {}.", array.name, join_text(coordinates, ", "), value, expected);
}

std::size_t count_rows(const Array& array, std::initializer_list<int> column_counts, std::size_t max_count) {
  if (array.shape.size() != 2 || !std::ranges::contains(column_counts, array.shape[1]) || array.shape[0] < 1 ||
      std::cmp_greater(array.shape[0], max_count))
    throw_shape_error(array, format_text("(N, {}) with N from 1 to {}", join_text(column_counts, " or "), max_count));
  return array.shape[0];
}

Size get_image_size(const Array& array) {
  const auto is_valid_extent = [](std::int64_t extent) { return extent >= 1 && extent <= kMaxSize; };
  if (array.shape.size() < 2 || array.shape.size() > 3 || !std::ranges::all_of(array.shape, is_valid_extent))
    throw_shape_error(array, format_text("(height, width) or (height, width, channels), each from 1 to {}", kMaxSize));
  return {static_cast<int>(array.shape[1]), static_cast<int>(array.shape[0])};
}

template <typename T>
Elements<T>::Elements(const Array& array) {
  if (std::is_integral_v<T> && is_float(array.type))
    throw ArrayTypeError("{}: expected integers, but it holds floats.", array.name);
  const std::size_t count = count_elements(array);
  dispatch_type(array.type, [&]<typename Stored>(Stored) {
    if (std::is_same_v<T, Stored> && is_contiguous(array) &&
        reinterpret_cast<std::uintptr_t>(array.data) % alignof(T) == 0) {
      values_ = {reinterpret_cast<const T*>(array.data), count};
      return;
    }
    storage_.resize(count);
    for_each_element(array, [output = storage_.data()](std::size_t index, const std::byte* address) {
      output[index] = load_element<T, Stored>(address);
    });
    values_ = storage_;
  });
}

template class Elements<float>;
template class Elements<double>;
template class Elements<std::int32_t>;

template <typename T>
Elements<T> read_finite_values(const Array& array) {
  if (array.type == DataType::kBool) throw ArrayTypeError("{}: expected numbers, but it holds booleans.", array.name);
  Elements<T> elements(array);
  check_values(
      array, elements.get_values(), [](T value) { return std::abs(value) <= std::numeric_limits<T>::max(); },
      std::is_same_v<T, float> ? "finite as a float32" : "finite");
  return elements;
}

template Elements<float> read_finite_values(const Array&);
template Elements<double> read_finite_values(const Array&);

Elements<std::int32_t> read_integers(const Array& array, std::int32_t min, std::int32_t max) {
  if (array.type == DataType::kBool) throw ArrayTypeError("{}: expected integers, but it holds booleans.", array.name);
  // Both types have the same bits for the values that pass, so neither needs a copy.
  Array signed_array = array;
  if (array.type == DataType::kUint32 && min >= 0) signed_array.type = DataType::kInt32;
  Elements<std::int32_t> elements(signed_array);
  check_values(
      array, elements.get_values(), [min, max](std::int32_t value) { return std::clamp(value, min, max) == value; },
      format_text("from {} to {}", min, max));
  return elements;
}

Elements<std::int32_t> read_triangles(const Array& indices, std::size_t vertex_count) {
  count_rows(indices, {3}, kMaxTriangles);
  return read_integers(indices, 0, static_cast<std::int32_t>(vertex_count) - 1);
}

void copy_elements(const Array& array, std::byte* output) {
  dispatch_type(array.type, [&]<typename Stored>(Stored) {
    if (is_contiguous(array)) {
      std::memcpy(output, array.data, count_elements(array) * sizeof(Stored));
      return;
    }
    for_each_element(array, [output](std::size_t index, const std::byte* address) {
      std::memcpy(output + index * sizeof(Stored), address, sizeof(Stored));
    });
  });
}

}  // namespace arrays

std::size_t get_element_size(DataType type) {
  return arrays::dispatch_type(type, [](auto value) { return sizeof value; });
}

Array make_array(DataType type, const void* data, std::vector<std::int64_t> shape, std::shared_ptr<const void> owner) {
  std::vector<std::int64_t> strides(shape.size(), static_cast<std::int64_t>(get_element_size(type)));
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return {"", type, static_cast<const std::byte*>(data), std::move(shape), std::move(strides), std::move(owner)};
}

}  // namespace texkiln
