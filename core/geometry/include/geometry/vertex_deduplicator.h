#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

namespace texkiln {

/// Gives equal vertices one index, in order of first use. A chained hash table whose buckets are Vertex::position,
/// an index less than `position_count`.
template <typename Vertex>
class VertexDeduplicator {
 public:
  explicit VertexDeduplicator(std::size_t position_count) : chain_heads_(position_count, kChainEnd) {}

  std::uint32_t find_or_add_vertex(const Vertex& vertex) {
    // A cone apex can have any number of normals. Beyond this many steps, a duplicate is cheaper than the search.
    constexpr int kMaxSearchSteps = 32;
    std::uint32_t& head = chain_heads_[vertex.position];
    std::uint32_t index = head;
    for (int step = 0; step < kMaxSearchSteps && index != kChainEnd && index >= submesh_first_index_; ++step) {
      if (entries_[index].vertex == vertex) return index;
      index = entries_[index].previous;
    }
    entries_.push_back({vertex, head});
    head = static_cast<std::uint32_t>(entries_.size() - 1);
    return head;
  }

  /// Later vertices do not share an index with earlier ones.
  void begin_submesh() { submesh_first_index_ = static_cast<std::uint32_t>(entries_.size()); }

  /// Restarts at index 0, in time proportional to the vertex count.
  void clear_vertices() {
    for (const Entry& entry : entries_) chain_heads_[entry.vertex.position] = kChainEnd;
    entries_.clear();
    submesh_first_index_ = 0;
  }

  auto get_vertices() const { return entries_ | std::views::transform(&Entry::vertex); }

 private:
  static constexpr std::uint32_t kChainEnd = UINT32_MAX;

  struct Entry {
    Vertex vertex;
    std::uint32_t previous;  // The previous entry with the same position.
  };

  std::vector<std::uint32_t> chain_heads_;  // The most recent entry of each position.
  std::vector<Entry> entries_;
  std::uint32_t submesh_first_index_ = 0;
};

}  // namespace texkiln
