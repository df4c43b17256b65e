// Assigns objects to atlas pages.

#include <algorithm>
#include <map>

#include "base/text.h"
#include "pack.h"
#include "texkiln/error.h"

namespace texkiln::unwrapping {
namespace {

/// Charts that must share a page.
struct ChartGroup {
  std::vector<const Chart*> charts;
  double cell_count = 0;  // Occupied cells; infinite if a chart is larger than a page.
};

class PageAllocator {
 public:
  PageAllocator(const Scene& scene, const std::vector<FaceGroup>& face_groups, const std::vector<Chart>& charts,
                const UnwrapOptions& options, const Compute& compute)
      : scene_(scene),
        face_groups_(face_groups),
        charts_(charts),
        options_(options),
        compute_(compute),
        grid_(options) {
    pages_.transforms.resize(charts.size());
    pages_.page_by_group.assign(face_groups.size(), Unwrapped::kNoPage);
  }

  PageAllocation assign_pages() && {
    std::vector<const Chart*> all_charts;
    all_charts.reserve(charts_.size());
    for (const Chart& chart : charts_) all_charts.push_back(&chart);
    if (options_.density) {
      pages_.density = *options_.density;
      fill_pages(group_charts(all_charts, &FaceGroup::object));
    } else {
      pages_.density = add_densest_page(all_charts, kInfinity);
    }
    assign_empty_groups();
    return std::move(pages_);
  }

 private:
  double get_page_cells() const { return static_cast<double>(grid_.size.width) * grid_.size.height; }

  void add_page(ChartList charts, const Packing& packing) {
    if (pages_.count == kMaxPages) throw_page_limit();
    for (std::size_t k = 0; k < charts.size(); ++k) {
      pages_.transforms[charts[k] - charts_.data()] = packing.transforms[k];
      pages_.page_by_group[charts[k]->group] = pages_.count;
    }
    ++pages_.count;
  }

  double add_densest_page(ChartList charts, double max_density) {
    const int min_side = (grid_.min_width == 1 ? 0 : grid_.min_width) / grid_.cell_size + 1 + grid_.gutter;
    const std::int64_t capacity = std::int64_t{grid_.size.width / min_side} * (grid_.size.height / min_side);
    const std::optional<Packing> packing =
        std::ssize(charts) <= capacity ? pack_at_max_density(charts, max_density, grid_, compute_) : std::nullopt;
    if (!packing) {
      throw InputError(
          "{}: {} charts with a gutter of {} do not fit {}x{} texels. Use a larger --size, or "
          "a smaller --gutter or --least-width.",
          scene_.name, charts.size(), options_.gutter, options_.size.width, options_.size.height);
    }
    add_page(charts, *packing);
    return packing->density;
  }

  [[noreturn]] void throw_page_limit() const {
    throw InputError("{}: --density {:g} needs more than {} pages. Reduce it, or use a larger --size.", scene_.name,
                     pages_.density, kMaxPages);
  }

  std::vector<ChartGroup> group_charts(ChartList charts, std::uint32_t FaceGroup::* key) const {
    std::map<std::uint32_t, ChartGroup> by_key;
    for (const Chart* chart : charts) {
      ChartGroup& group = by_key[face_groups_[chart->group].*key];
      group.charts.push_back(chart);
      std::optional<Footprint> footprint = rasterize_footprint(*chart, pages_.density, {1, 0}, grid_);
      if (!footprint) footprint = rasterize_footprint(*chart, pages_.density, {0, 1}, grid_);
      group.cell_count += footprint ? static_cast<double>(footprint->cell_count) : kInfinity;
    }
    std::vector<ChartGroup> groups;
    groups.reserve(by_key.size());
    for (auto& entry : by_key) groups.push_back(std::move(entry.second));
    return groups;
  }

  void fill_pages(std::vector<ChartGroup> pending) {
    double min_page_count = 0;
    for (const ChartGroup& group : pending) min_page_count += std::min(1.0, group.cell_count / get_page_cells());
    if (min_page_count > kMaxPages) throw_page_limit();
    while (!pending.empty()) {
      std::ranges::stable_sort(pending, std::greater(), &ChartGroup::cell_count);
      if (fill_page(pending)) continue;
      const ChartGroup oversized = std::move(pending.front());
      pending.erase(pending.begin());
      std::vector<ChartGroup> by_material = group_charts(oversized.charts, &FaceGroup::material);
      if (by_material.size() > 1) {
        std::ranges::move(by_material, std::back_inserter(pending));
      } else {
        shrink_onto_page(oversized);
      }
    }
  }

  /// Packs pending[0] and as many other groups as fit, and removes them. Returns false if pending[0] does not fit.
  bool fill_page(std::vector<ChartGroup>& pending) {
    for (double budget = 0.97 * get_page_cells(); pending[0].cell_count <= get_page_cells();) {
      std::vector<const Chart*> charts;
      std::vector<ChartGroup*> selected;
      double cell_count = 0;
      for (ChartGroup& group : pending) {
        if (!selected.empty() && cell_count + group.cell_count > budget) continue;
        charts.insert(charts.end(), group.charts.begin(), group.charts.end());
        selected.push_back(&group);
        cell_count += group.cell_count;
      }
      if (const std::optional<Packing> packing = pack_charts(charts, pages_.density, grid_, 0, compute_)) {
        add_page(charts, *packing);
        for (ChartGroup* group : selected) group->charts.clear();
        std::erase_if(pending, [](const ChartGroup& group) { return group.charts.empty(); });
        return true;
      }
      if (selected.size() == 1) break;
      budget = cell_count - 0.04 * get_page_cells();
    }
    return false;
  }

  void shrink_onto_page(const ChartGroup& group) {
    const double density = add_densest_page(group.charts, pages_.density);
    if (density == pages_.density) return;
    const FaceGroup& face_group = face_groups_[group.charts[0]->group];
    pages_.warnings.push_back(format_text(
        "{}: \"{}\" is too large for one page at {:g} texels per unit, and has {:.4g}. Use a larger --size.",
        scene_.name, get_object_name(scene_, face_group.object), pages_.density * face_group.scale,
        density * face_group.scale));
  }

  /// Assigns each face group with zero area to the page of its object.
  void assign_empty_groups() {
    std::vector<int> page_by_object(scene_.objects.size());
    for (const Chart& chart : charts_)
      page_by_object[face_groups_[chart.group].object] = pages_.page_by_group[chart.group];
    for (std::size_t face_group = 0; face_group < face_groups_.size(); ++face_group) {
      if (pages_.page_by_group[face_group] == Unwrapped::kNoPage)
        pages_.page_by_group[face_group] = page_by_object[face_groups_[face_group].object];
    }
  }

  const Scene& scene_;
  const std::vector<FaceGroup>& face_groups_;
  const std::vector<Chart>& charts_;
  const UnwrapOptions& options_;
  const Compute& compute_;
  const PackingGrid grid_;
  PageAllocation pages_;
};

}  // namespace

PageAllocation allocate_pages(const Scene& scene, const std::vector<FaceGroup>& groups,
                              const std::vector<Chart>& charts, const UnwrapOptions& options, const Compute& compute) {
  return PageAllocator(scene, groups, charts, options, compute).assign_pages();
}

}  // namespace texkiln::unwrapping
