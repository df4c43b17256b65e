#pragma once

#include <cstddef>

namespace texkiln {

inline constexpr std::size_t kHugePageSize = std::size_t{2} << 20;

/// Requests transparent huge pages; call before the first write. 4 KiB page faults cost several times the writes.
void advise_huge_pages(void* start, std::size_t byte_count);

/// Reserves `count` elements in an empty vector or string, and requests huge pages for them.
template <typename Container>
void reserve_huge_pages(Container& container, std::size_t count) {
  container.reserve(count);
  advise_huge_pages(container.data(), count * sizeof(*container.data()));
}

}  // namespace texkiln
