#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ply_header.h"

namespace texkiln::interchange {

/// Consecutive records of an element.
struct PlyBlock {
  std::string_view bytes;  // From the first record to the end of the file.
  std::uint64_t begin, end;
};

/// Decodes the body of a PLY file, one record at a time. Throws obj::ParseError.
class PlyRecordReader {
 public:
  PlyRecordReader(std::string_view body, PlyEncoding encoding) : remaining_(body), encoding_(encoding) {}

  /// Skips the records of `element`, and returns them in blocks that can be read in parallel. If a record cannot be
  /// skipped, the last block contains it, so that reading the blocks finds the first error.
  std::vector<PlyBlock> split_records(const PlyElement& element);

  void read_record(const PlyElement& element);
  /// Returns the values that the last record has for the property at `index`: one, unless it is a list.
  std::span<const double> get_values(std::size_t index) const {
    return std::span(values_).subspan(ranges_[index].first, ranges_[index].second);
  }
  bool has_more_records() const { return remaining_.find_first_not_of(" \t\r\n") != std::string_view::npos; }

 private:
  void skip_records(const PlyElement& element, std::uint64_t count);
  std::string_view consume_record_line();
  std::string_view consume_bytes(PlyType type, std::size_t count);
  void parse_line();
  /// Makes the next `count` values available in `values_`, and returns the index of the first.
  std::size_t consume_values(PlyType type, std::size_t count);

  std::string_view remaining_;
  PlyEncoding encoding_;
  std::vector<double> values_;  // Only grows.
  std::size_t value_count_ = 0, consumed_count_ = 0;
  std::vector<std::pair<std::size_t, std::size_t>> ranges_;  // Per property: offset in `values_`, and count.
};

/// Converts a count or an index. Throws obj::ParseError unless `value` is an unsigned 32-bit integer.
std::uint32_t convert_to_index(double value);

}  // namespace texkiln::interchange
