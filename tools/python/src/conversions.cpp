#include "conversions.h"

#include <nanobind/ndarray.h>

#include "options/array_options.h"

namespace texkiln::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct TypeCodes {
  DataType type;
  char numpy_kind;
  Code dlpack_code;
};

constexpr auto kTypeCodes = std::to_array<TypeCodes>({{DataType::kBool, 'b', Code::Bool},
                                                      {DataType::kInt8, 'i', Code::Int},
                                                      {DataType::kUint8, 'u', Code::UInt},
                                                      {DataType::kInt16, 'i', Code::Int},
                                                      {DataType::kUint16, 'u', Code::UInt},
                                                      {DataType::kInt32, 'i', Code::Int},
                                                      {DataType::kUint32, 'u', Code::UInt},
                                                      {DataType::kInt64, 'i', Code::Int},
                                                      {DataType::kUint64, 'u', Code::UInt},
                                                      {DataType::kFloat16, 'f', Code::Float},
                                                      {DataType::kFloat32, 'f', Code::Float},
                                                      {DataType::kFloat64, 'f', Code::Float}});

std::string get_text(nb::handle text) { return nb::str(text).c_str(); }

}  // namespace

nb::str to_python(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::list to_python(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_python(text));
  return list;
}

nb::object to_python(const Array& array) {
  using Owner = std::shared_ptr<const void>;
  const auto element_size = static_cast<std::int64_t>(get_element_size(array.type));
  const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  std::vector<std::int64_t> strides = array.strides;
  for (std::int64_t& stride : strides) stride /= element_size;
  const nb::capsule owner(new Owner(array.owner), [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); });
  const Code code = std::ranges::find(kTypeCodes, array.type, &TypeCodes::type)->dlpack_code;
  const nb::dlpack::dtype dtype = {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * element_size), 1};
  return nb::ndarray<nb::numpy>(const_cast<std::byte*>(array.data), shape.size(), shape.data(), owner, strides.data(),
                                dtype)
      .cast();
}

nb::object to_python(const std::optional<Array>& array) { return array ? to_python(*array) : nb::none(); }

std::string to_string(nb::handle bytes) {
  const auto value = nb::cast<nb::bytes>(bytes);
  return {value.c_str(), value.size()};
}

Arguments::~Arguments() {
  for (Py_buffer& buffer : buffers_) PyBuffer_Release(&buffer);
}

// The buffer protocol has strides in bytes, so it also describes a field of a structured array.
Array Arguments::read_array(nb::handle named_array) {
  const std::string name = get_text(named_array[0]);
  const nb::object array = named_array[1], dtype = array.attr("dtype");
  const char kind = get_text(dtype.attr("kind"))[0];
  const auto element_size = nb::cast<std::size_t>(dtype.attr("itemsize"));
  const auto* const codes = std::ranges::find_if(kTypeCodes, [&](const TypeCodes& candidate) {
    return candidate.numpy_kind == kind && get_element_size(candidate.type) == element_size;
  });
  if (codes == kTypeCodes.end())
    throw ArrayTypeError("{}: expected an array of real numbers, but its dtype is {}.", name, get_text(dtype));
  Py_buffer& buffer = buffers_.emplace_back();
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDED_RO) != 0) nb::raise_python_error();
  return {name,
          codes->type,
          static_cast<const std::byte*>(buffer.buf),
          {buffer.shape, buffer.shape + buffer.ndim},
          {buffer.strides, buffer.strides + buffer.ndim}};
}

std::optional<Array> Arguments::read_optional_array(nb::handle named_array) {
  return named_array.is_none() ? std::nullopt : std::optional(read_array(named_array));
}

MeshInput Arguments::read_mesh(nb::handle arrays) {
  const auto read_attribute = [&](const char* name) { return read_optional_array(arrays.attr("get")(name)); };
  return {read_array(arrays["positions"]), read_array(arrays["indices"]), read_attribute("uvs"),
          read_attribute("normals"),       read_attribute("tangents"),    read_attribute("colors"),
          read_attribute("texture")};
}

SourceCamera Arguments::read_camera(nb::handle camera) {
  SourceCamera result;
  if (nb::isinstance<nb::list>(camera)) {
    apply_options(declare_camera_options(result.options), camera);
  } else {
    const Array intrinsics = read_array(camera[0]), extrinsics = read_array(camera[1]);
    result.pinhole = to_pinhole_camera(intrinsics, extrinsics, read_optional_array(camera[2]));
  }
  return result;
}

std::string Arguments::read_value(nb::handle value) {
  if (nb::isinstance<nb::bytes>(value)) return to_string(value);
  if (nb::isinstance<Model>(value)) {
    files_.emplace_back("model", [scene = nb::cast<const Model&>(value).scene] { return *scene; });
  } else if (nb::isinstance<nb::dict>(value)) {
    files_.emplace_back("model", [mesh = read_mesh(value)] { return to_scene(mesh); });
  } else {
    const Array array = read_array(value);
    std::string name = array.name;
    std::erase_if(name, [](char character) { return std::string_view("./:=").contains(character); });
    files_.emplace_back(name, [array, this] { return to_image(array, allows_non_finite_images); });
  }
  return files_.back().get_path();
}

void Arguments::apply_options(const OptionSet& declarations, nb::handle options) {
  std::vector<GivenOption> given;
  for (const nb::handle option : options) {
    given.push_back({get_text(option[0])});
    for (const nb::handle piece : nb::object(option[1])) given.back().value += read_value(piece);
  }
  declarations.apply_values(given);
}

}  // namespace texkiln::python
