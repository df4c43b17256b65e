#include "ply_records.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/parallel_arrays.h"
#include "obj/tokenizer.h"

namespace texkiln::interchange {
namespace {

[[noreturn]] void throw_truncated() {
  throw obj::ParseError("the file is truncated, or a count in its header is too high. Export the model again.");
}

template <typename Value>
void decode_values(std::string_view bytes, PlyEncoding encoding, double* values) {
  const bool swaps_bytes = (encoding == PlyEncoding::kBigEndian) != (std::endian::native == std::endian::big);
  for (; !bytes.empty(); bytes.remove_prefix(sizeof(Value))) {
    std::array<char, sizeof(Value)> buffer{};
    std::copy_n(bytes.data(), buffer.size(), buffer.data());
    if (swaps_bytes) std::ranges::reverse(buffer);
    *values++ = std::bit_cast<Value>(buffer);
  }
}

/// Indexed by PlyType.
constexpr std::array kBinaryDecoders = {decode_values<std::int8_t>,  decode_values<std::uint8_t>,
                                        decode_values<std::int16_t>, decode_values<std::uint16_t>,
                                        decode_values<std::int32_t>, decode_values<std::uint32_t>,
                                        decode_values<float>,        decode_values<double>};

std::size_t get_byte_size(PlyType type) { return std::to_array({1, 1, 2, 2, 4, 4, 4, 8})[static_cast<int>(type)]; }

}  // namespace

std::uint32_t convert_to_index(double value) {
  if (!(value >= 0 && value <= UINT32_MAX) || value != static_cast<std::uint32_t>(value))
    throw obj::ParseError("{} is not a valid index or count. Check the header's counts, or export the model again.",
                          value);
  return static_cast<std::uint32_t>(value);
}

std::string_view PlyRecordReader::consume_record_line() {
  while (true) {
    if (remaining_.empty()) throw_truncated();
    const std::string_view line = obj::trim_front(consume_line(remaining_));
    if (!line.empty() && line.front() != '#') return line;
  }
}

std::string_view PlyRecordReader::consume_bytes(PlyType type, std::size_t count) {
  const std::string_view bytes = remaining_.substr(0, count * get_byte_size(type));
  if (bytes.size() < count * get_byte_size(type)) throw_truncated();
  remaining_.remove_prefix(bytes.size());
  return bytes;
}

void PlyRecordReader::skip_records(const PlyElement& element, std::uint64_t count) {
  if (encoding_ == PlyEncoding::kAscii) {
    for (; count > 0; --count) consume_record_line();
    return;
  }
  std::vector<std::size_t> length_offsets;  // Of the bytes that hold the lengths of a record's lists.
  while (count > 0) {
    const std::string_view record = remaining_;
    length_offsets.clear();
    for (const PlyProperty& property : element.properties) {
      double length = 1;
      if (property.count_type) {
        const std::string_view bytes = consume_bytes(*property.count_type, 1);
        kBinaryDecoders[static_cast<int>(*property.count_type)](bytes, encoding_, &length);
        for (const char& byte : bytes) length_offsets.push_back(&byte - record.data());
      }
      consume_bytes(property.type, convert_to_index(length));
    }
    // Most files have only triangles, or only quads.
    const std::size_t size = record.size() - remaining_.size();
    const auto is_same_byte = [&](std::size_t offset) { return remaining_[offset] == record[offset]; };
    while (--count > 0 && remaining_.size() >= size && std::ranges::all_of(length_offsets, is_same_byte))
      remaining_.remove_prefix(size);
  }
}

std::vector<PlyBlock> PlyRecordReader::split_records(const PlyElement& element) {
  std::vector<PlyBlock> blocks;
  for (std::uint64_t begin = 0; begin < element.count; begin += kArrayBlockSize) {
    blocks.push_back({remaining_, begin, std::min<std::uint64_t>(begin + kArrayBlockSize, element.count)});
    try {
      skip_records(element, blocks.back().end - begin);
    } catch (const obj::ParseError&) {
      break;
    }
  }
  return blocks;
}

void PlyRecordReader::parse_line() {
  const std::string_view line = consume_record_line();
  values_.resize(std::max(values_.size(), line.size() / 2 + 1));
  value_count_ = obj::read_numbers(line, values_);
}

std::size_t PlyRecordReader::consume_values(PlyType type, std::size_t count) {
  if (encoding_ != PlyEncoding::kAscii) {
    const std::string_view bytes = consume_bytes(type, count);
    value_count_ += count;
    if (values_.size() < value_count_) values_.resize(value_count_);
    kBinaryDecoders[static_cast<int>(type)](bytes, encoding_, values_.data() + consumed_count_);
  } else if (consumed_count_ + count > value_count_) {
    throw obj::ParseError("the line has {} numbers, expected at least {}. If the file is truncated, export it again.",
                          value_count_, consumed_count_ + count);
  }
  consumed_count_ += count;
  return consumed_count_ - count;
}

void PlyRecordReader::read_record(const PlyElement& element) {
  ranges_.clear();
  value_count_ = 0;
  consumed_count_ = 0;
  if (encoding_ == PlyEncoding::kAscii) parse_line();
  for (const PlyProperty& property : element.properties) {
    const std::size_t count =
        property.count_type ? convert_to_index(values_[consume_values(*property.count_type, 1)]) : 1;
    ranges_.emplace_back(consume_values(property.type, count), count);
  }
  if (consumed_count_ != value_count_) {
    throw obj::ParseError("the line has {} numbers, expected {}. Export the model again.", value_count_,
                          consumed_count_);
  }
}

}  // namespace texkiln::interchange
