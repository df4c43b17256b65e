#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace texkiln {

/// Union-find over the indices [0, size), with path halving. The root of a set is its lowest element.
class DisjointSets {
 public:
  struct Labeling {
    std::vector<std::uint32_t> labels;  // Set index per element. Sets are ordered by their lowest element.
    std::uint32_t count = 0;
  };

  explicit DisjointSets(std::size_t size = 0) { reset_sets(size); }

  /// Makes `size` singleton sets, reusing the memory.
  void reset_sets(std::size_t size) {
    parents_.resize(size);
    std::ranges::iota(parents_, 0U);
  }

  std::uint32_t find_root(std::uint32_t element) {
    while (parents_[element] != element) element = parents_[element] = parents_[parents_[element]];
    return element;
  }

  void merge_sets(std::uint32_t a, std::uint32_t b) {
    const std::uint32_t root_a = find_root(a), root_b = find_root(b);
    parents_[std::max(root_a, root_b)] = std::min(root_a, root_b);
  }

  Labeling label_sets() && {
    Labeling labeling = {std::move(parents_)};
    for (std::uint32_t k = 0; k < labeling.labels.size(); ++k) {
      labeling.labels[k] = labeling.labels[k] == k ? labeling.count++ : labeling.labels[labeling.labels[k]];
    }
    return labeling;
  }

 private:
  std::vector<std::uint32_t> parents_;  // Invariant: parents_[i] <= i.
};

}  // namespace texkiln
