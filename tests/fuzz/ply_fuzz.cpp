// PLY is the one interchange format that is parsed in the calling process.
#include "fuzz/exercise_model.h"
#include "support/files.h"

using namespace texkiln::test;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const TempDirectory directory;
  return run_ignoring_input_error([&] { exercise_model(directory.write_file("m.ply", bytes_to_string(data, size))); });
}
