// Packs the instances of a mesh as scaled copies of one layout, each in a square of the page.
#pragma once

#include "pack.h"

namespace texkiln::unwrapping {

/// Appends the zero-area faces of `groups` to `chart`, at its point 0, where they occupy no texels. Returns their
/// count.
std::uint32_t add_degenerate_faces(const Scene& scene, const std::vector<FaceGroup>& groups, Chart& chart);

class InstanceAtlas {
 public:
  /// Moves the groups of the objects that share a mesh out of `groups`, and charts each such mesh once.
  InstanceAtlas(const Scene& scene, std::vector<FaceGroup>& groups, const Compute& compute);

  bool is_empty() const { return instances_.empty(); }
  /// Places the squares at the bottom of the page, with the density that the rows above can give to `other_charts`.
  /// Returns the count of those rows. Throws InputError.
  int place_squares(const UnwrapOptions& options, const std::vector<Chart>& other_charts);
  /// Appends the instances to the other arguments, and returns each object's rectangle.
  std::vector<std::pair<std::uint32_t, AtlasRect>> append_instances(const UnwrapOptions& options,
                                                                    std::vector<FaceGroup>& groups,
                                                                    std::vector<Chart>& charts, PageAllocation& pages);

 private:
  struct Instance {
    std::vector<FaceGroup> groups;
    std::size_t layout = 0;
    double area = 0;  // In chart units.
    int x = 0, y = 0, side = 0;
  };

  /// Returns the first row that the squares use; negative if they do not fit.
  int pack_shelves(double density, const UnwrapOptions& options);

  const Scene& scene_;
  const Compute& compute_;
  std::vector<Instance> instances_;
  std::vector<std::vector<Chart>> layouts_;
  double density_ = 0;
};

}  // namespace texkiln::unwrapping
