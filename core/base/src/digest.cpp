#include "base/digest.h"

#include <xxhash.h>

#include <new>

namespace texkiln {
namespace {

XXH3_state_t* to_xxh_state(void* state) { return static_cast<XXH3_state_t*>(state); }

}  // namespace

Digest::Digest() : state_(XXH3_createState(), [](void* state) { XXH3_freeState(to_xxh_state(state)); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(to_xxh_state(state_.get()));
}

Digest& Digest::add_bytes(std::string_view bytes) {
  XXH3_64bits_update(to_xxh_state(state_.get()), bytes.data(), bytes.size());
  return *this;
}

Digest& Digest::add_rows(const Image& image, int first_row, int row_count) {
  const std::size_t row_bytes = static_cast<std::size_t>(image.width()) * image.format().bytes();
  for (int y = first_row; y < first_row + row_count; ++y) add_bytes({image.row<char>(y), row_bytes});
  return *this;
}

std::uint64_t Digest::get_hash() const { return XXH3_64bits_digest(to_xxh_state(state_.get())); }

std::uint64_t hash_texels(const Image& image) { return Digest().add_rows(image, 0, image.height()).get_hash(); }

}  // namespace texkiln
