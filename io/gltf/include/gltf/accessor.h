#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <vector>

#include "gltf/document.h"

namespace texkiln::gltf {

struct ElementFormat {
  int component_type = TINYGLTF_COMPONENT_TYPE_FLOAT;
  int component_count = 1;
  bool normalized = false;

  std::size_t get_byte_size() const { return component_count * tinygltf::GetComponentSizeInBytes(component_type); }
  bool is_float() const { return component_type == TINYGLTF_COMPONENT_TYPE_FLOAT; }
};

/// A zero-copy view of a glTF accessor: packed, interleaved, quantized or sparse.
class Accessor {
 public:
  /// Views `count` elements, `stride` bytes apart, from `offset`. Throws InputError if they exceed `bytes`.
  Accessor(const SharedBytes& bytes, std::size_t offset, std::size_t stride, std::size_t count, ElementFormat format);
  /// Opens entry `index` of the document's accessors.
  static Accessor open_by_index(const Document& document, int index);

  std::size_t get_count() const { return count_; }
  const ElementFormat& get_format() const { return format_; }
  /// Makes subsequent reads normalize integers to [0, 1] or [-1, 1].
  void set_normalized() { format_.normalized = true; }

  /// Throws InputError unless the component count is in `allowed_counts`.
  void require_components(std::initializer_list<int> allowed_counts) const;
  /// Throws InputError unless the components are unsigned integers, which read_index() requires.
  void require_unsigned_integers() const;

  /// Returns an element as floats. Components that it lacks are taken from `value`.
  template <std::size_t N = 4>
  std::array<float, N> read_floats(std::size_t element_index, std::array<float, N> value = {}) const {
    const char* bytes = get_element(element_index);
    switch (format_.component_type) {
      case TINYGLTF_COMPONENT_TYPE_BYTE: return convert_components<std::int8_t>(bytes, value);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE: return convert_components<std::uint8_t>(bytes, value);
      case TINYGLTF_COMPONENT_TYPE_SHORT: return convert_components<std::int16_t>(bytes, value);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT: return convert_components<std::uint16_t>(bytes, value);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT: return convert_components<std::uint32_t>(bytes, value);
      default: return convert_components<float>(bytes, value);
    }
  }

  std::uint32_t read_index(std::size_t element_index, int component = 0) const {
    const char* bytes = get_element(element_index);
    switch (format_.component_type) {
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE: return load_unaligned<std::uint8_t>(bytes + component);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT: return load_unaligned<std::uint16_t>(bytes + 2 * component);
      default: return load_unaligned<std::uint32_t>(bytes + 4 * component);
    }
  }

  /// Returns a pointer to the raw bytes of an element, with sparse substitution applied.
  const char* get_element(std::size_t element_index) const {
    if (!sparse_elements_.empty()) {
      const auto entry = std::ranges::lower_bound(sparse_elements_, element_index, {}, &SparseElement::index);
      if (entry != sparse_elements_.end() && entry->index == element_index) return entry->data;
    }
    return bytes_.get_view().data() + element_index * stride_;
  }

 private:
  struct SparseElement {
    std::uint32_t index;
    const char* data;
  };

  void read_sparse(const Document& document, const tinygltf::Accessor& source);

  template <typename T, std::size_t N>
  std::array<float, N> convert_components(const char* bytes, std::array<float, N> value) const {
    for (int i = 0; i < static_cast<int>(N) && i < format_.component_count; ++i) {
      value[i] = static_cast<float>(load_unaligned<T>(bytes + i * sizeof(T)));
      if (std::is_integral_v<T> && format_.normalized) {
        value[i] = std::max(value[i] / static_cast<float>(std::numeric_limits<T>::max()), -1.0F);
      }
    }
    return value;
  }

  SharedBytes bytes_, sparse_bytes_;
  std::size_t stride_, count_;
  ElementFormat format_;
  std::vector<SparseElement> sparse_elements_;  // Sorted by index.
};

}  // namespace texkiln::gltf
