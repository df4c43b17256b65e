// The input is an OBJ file followed by m.mtl, which starts at the first "newmtl".
#include "fuzz/exercise_model.h"
#include "support/files.h"

using namespace texkiln::test;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const TempDirectory directory;
  const std::string text = bytes_to_string(data, size);
  const std::size_t mtl_offset = std::min(text.find("newmtl"), size);
  directory.write_file("m.mtl", text.substr(mtl_offset));
  return run_ignoring_input_error([&] { exercise_model(directory.write_file("m.obj", text.substr(0, mtl_offset))); });
}
