#include "gltf/accessor.h"

#include "base/text.h"
#include "gltf/format_errors.h"

namespace texkiln::gltf {

Accessor::Accessor(const SharedBytes& bytes, std::size_t offset, std::size_t stride, std::size_t count,
                   ElementFormat format)
    : bytes_(bytes.get_slice(offset, count == 0 ? 0 : (count - 1) * stride + format.get_byte_size())),
      stride_(stride),
      count_(count),
      format_(format) {}

Accessor Accessor::open_by_index(const Document& document, int index) {
  const tinygltf::Accessor& source = document.model.accessors[index];
  const ElementFormat format = {source.componentType, tinygltf::GetNumComponentsInType(source.type), source.normalized};
  return prefix_errors(format_text("/accessors/{}", index), [&] {
    Accessor accessor = [&]() -> Accessor {
      // Without a buffer view, all elements are zero.
      if (source.bufferView < 0)
        return {SharedBytes(std::string(format.get_byte_size(), '\0')), 0, 0, source.count, format};
      const std::size_t stride = document.model.bufferViews[source.bufferView].byteStride;
      if (stride != 0 && stride < format.get_byte_size()) {
        throw_malformed("element size {} exceeds byteStride {}", format.get_byte_size(), stride);
      }
      const SharedBytes view = document.views[source.bufferView]();
      return {view, source.byteOffset, stride == 0 ? format.get_byte_size() : stride, source.count, format};
    }();
    if (source.sparse.isSparse) accessor.read_sparse(document, source);
    return accessor;
  });
}

void Accessor::read_sparse(const Document& document, const tinygltf::Accessor& source) {
  const auto& sparse = source.sparse;
  const ElementFormat index_format = {sparse.indices.componentType};
  const Accessor indices(document.views[sparse.indices.bufferView](), sparse.indices.byteOffset,
                         index_format.get_byte_size(), sparse.count, index_format);
  sparse_bytes_ = document.views[sparse.values.bufferView]().get_slice(sparse.values.byteOffset,
                                                                       indices.get_count() * format_.get_byte_size());
  for (std::size_t i = 0; i < indices.get_count(); ++i) {
    if (indices.read_index(i) >= count_)
      throw_malformed("sparse index {} is out of range for {} elements", indices.read_index(i), count_);
    sparse_elements_.push_back({indices.read_index(i), sparse_bytes_.get_view().data() + i * format_.get_byte_size()});
  }
  std::ranges::sort(sparse_elements_, {}, &SparseElement::index);
  const auto duplicate = std::ranges::adjacent_find(sparse_elements_, {}, &SparseElement::index);
  if (duplicate != sparse_elements_.end()) throw_malformed("sparse index {} occurs twice", duplicate->index);
}

void Accessor::require_components(std::initializer_list<int> allowed_counts) const {
  if (std::ranges::find(allowed_counts, format_.component_count) == allowed_counts.end()) {
    throw_malformed("has {} components, expected {}", format_.component_count, *allowed_counts.begin());
  }
}

void Accessor::require_unsigned_integers() const {
  const int type = format_.component_type;
  if (format_.is_float() || type == TINYGLTF_COMPONENT_TYPE_BYTE || type == TINYGLTF_COMPONENT_TYPE_SHORT) {
    throw_malformed("has componentType {}, expected unsigned integers", type);
  }
}

}  // namespace texkiln::gltf
