// Scans text eight characters at a time in a 64-bit word (SWAR). The first character is the lowest byte.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/little_endian.h"
#include "obj/tokenizer.h"

namespace texkiln::obj {

inline constexpr std::uint64_t kLowBits = 0x0101010101010101, kHighBits = 0x80 * kLowBits;

/// `text` must point into the arguments of a statement, or to their end.
inline std::uint64_t load_word(const char* text) {
  static_assert(sizeof(std::uint64_t) <= StatementReader::kPaddingBytes);
  return load_little_endian<std::uint64_t>(text);
}

constexpr int count_leading_digits(std::uint64_t word) {
  const std::uint64_t values = word ^ ('0' * kLowBits);
  // A carry comes only from a byte that is not a digit, and affects only later ones.
  return std::countr_zero(((values + (0x80 - 10) * kLowBits) | values) & kHighBits) / 8;
}

/// Returns the value of the first `digit_count` characters of `word`, which is from 1 to 8.
constexpr std::uint32_t parse_digits(std::uint64_t word, int digit_count) {
  word = (word << (64 - 8 * digit_count)) & (0x0F * kLowBits);
  word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return word * (std::uint64_t{10000} << 32 | 1) >> 32;
}

/// `text` must be part of the arguments of a statement. Exact if it has only printable ASCII characters and tabs.
inline std::size_t count_tokens(std::string_view text) {
  std::size_t count = 0;
  std::uint64_t previous = 0;
  for (std::size_t offset = 0; offset < text.size(); offset += 8) {
    const std::uint64_t in_token = (load_word(&text[offset]) + (0x7F - ' ') * kLowBits) & kHighBits;
    std::uint64_t starts = in_token & ~(in_token << 8 | previous >> 56);
    if (text.size() - offset < 8) starts <<= 64 - 8 * (text.size() - offset);
    count += (starts >> 7) * kLowBits >> 56;
    previous = in_token;
  }
  return count;
}

}  // namespace texkiln::obj
