// Between Python objects and the library's types. All of it needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <deque>

#include "options/option.h"
#include "texkiln/array.h"
#include "texkiln/input_files.h"
#include "texkiln/memory_file.h"
#include "texkiln/source_camera.h"

namespace texkiln::python {

namespace nb = nanobind;

struct Model {
  std::shared_ptr<const Scene> scene;
  std::filesystem::path source;  // Empty if it was made from arrays.
  std::shared_ptr<InputFiles> source_inputs;
};

/// Replaces invalid UTF-8, which names in models may contain.
nb::str to_python(std::string_view text);
nb::list to_python(const std::vector<std::string>& texts);
/// Returns a NumPy array that shares the memory and its ownership.
nb::object to_python(const Array& array);
nb::object to_python(const std::optional<Array>& array);

std::string to_string(nb::handle bytes);

/// Converts the arguments of one call, and keeps their memory valid. The forms are those of _core.pyi.
class Arguments {
 public:
  Arguments() = default;
  ~Arguments();
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  Array read_array(nb::handle named_array);
  std::optional<Array> read_optional_array(nb::handle named_array);
  MeshInput read_mesh(nb::handle arrays);
  SourceCamera read_camera(nb::handle camera);
  /// Returns text as it is, and a model or an image as the path of a MemoryFile.
  std::string read_value(nb::handle value);
  /// Sets the options of `declarations`.
  void apply_options(const OptionSet& declarations, nb::handle options);

  bool allows_non_finite_images = false;

 private:
  std::deque<Py_buffer> buffers_;
  std::deque<MemoryFile> files_;
};

}  // namespace texkiln::python
