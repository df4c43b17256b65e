#include <cstdint>
#include <cstring>

#include "base/decode_text.h"
#include "prepare_input.h"
#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

std::uint64_t read_little_endian(std::string_view bytes, std::uint64_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw InputError("truncated: expected data at byte {} of {}. Export the model again.", offset, bytes.size());
  std::uint64_t value = 0;
  std::memcpy(&value, &bytes[offset], size);
  return value;
}

/// Each top-level record starts with its end offset, and a zero offset terminates the list.
void check_binary_records(std::string_view bytes) {
  constexpr std::size_t kVersionOffset = 23;
  const std::uint64_t version = read_little_endian(bytes, kVersionOffset, 4);
  if (version < 7100) throw InputError("FBX version {} is not supported. Export it as FBX 2011 or later.", version);
  std::uint64_t offset = kVersionOffset + 4;
  while (const std::uint64_t end = read_little_endian(bytes, offset, version >= 7500 ? 8 : 4)) {
    if (end <= offset) throw InputError("corrupt: the record at byte {} ends at {}. Export it again.", offset, end);
    offset = end;
  }
}

}  // namespace

void prepare_fbx(std::string& bytes) {
  if (bytes.starts_with("Kaydara FBX Binary")) {
    check_binary_records(bytes);
  } else {
    bytes = decode_text(std::move(bytes), "not a binary FBX file");
  }
}

}  // namespace texkiln::interchange
