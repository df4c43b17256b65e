#include "instance_atlas.h"

#include "atlas/face_area.h"
#include "texel_budget.h"
#include "texkiln/error.h"

namespace texkiln::unwrapping {
namespace {

/// The expected fraction of a region that its charts cover.
constexpr double kFillRatio = 0.7;

double sum_face_areas(const Scene& scene, const std::vector<FaceGroup>& groups) {
  double area = 0;
  for (const FaceGroup& group : groups) {
    for (const std::uint32_t index : group.submeshes) {
      for (std::uint32_t face = scene.parts[index].first_triangle; face < scene.parts[index].end_triangle(); ++face)
        area += compute_face_area(get_triangle_positions(scene.mesh, face)) * group.scale * group.scale;
    }
  }
  return area;
}

/// Returns the side of a square in which each of `chart_count` charts has a few texels.
int compute_min_side(std::size_t chart_count, const UnwrapOptions& options) {
  return static_cast<int>(std::ceil(std::sqrt(static_cast<double>(chart_count)))) *
         (options.gutter + options.least_width + 2);
}

}  // namespace

std::uint32_t add_degenerate_faces(const Scene& scene, const std::vector<FaceGroup>& groups, Chart& chart) {
  const std::size_t initial_count = chart.triangles.size();
  for (const FaceGroup& group : groups) {
    const UninitializedVector<std::uint32_t> triangles = list_triangles(scene, group);
    const auto is_degenerate = [&](std::size_t k) {
      return compute_face_area(get_triangle_positions(scene.mesh, triangles[k])) == 0;
    };
    for (const std::uint32_t k : filter_indices(triangles.size(), is_degenerate))
      chart.triangles.push_back(triangles[k]);
  }
  chart.corners.resize(chart.triangles.size());
  return chart.triangles.size() - initial_count;
}

InstanceAtlas::InstanceAtlas(const Scene& scene, std::vector<FaceGroup>& groups, const Compute& compute)
    : scene_(scene), compute_(compute) {
  // A mirrored instance has the opposite winding, and so needs a layout of its own.
  std::map<std::pair<int, bool>, std::map<std::uint32_t, std::vector<FaceGroup>>> by_mesh;
  for (const FaceGroup& group : groups) {
    const Object& object = scene.objects[group.object];
    if (object.mesh >= 0) by_mesh[{object.mesh, is_mirroring(object.world_from_object)}][group.object].push_back(group);
  }
  std::vector<bool> is_shared(scene.objects.size());
  for (auto& [key, objects] : by_mesh) {
    std::vector<Instance> instances;
    for (auto& [object, object_groups] : objects) {
      if (const double area = sum_face_areas(scene, object_groups); area > 0)
        instances.push_back({std::move(object_groups), layouts_.size(), area});
    }
    if (instances.size() < 2) continue;
    for (const Instance& instance : instances) is_shared[instance.groups[0].object] = true;
    layouts_.push_back(make_charts(scene, instances[0].groups, kInfinity, compute));
    instances_.append_range(instances);
  }
  std::erase_if(groups, [&](const FaceGroup& group) { return is_shared[group.object]; });
}

int InstanceAtlas::pack_shelves(double density, const UnwrapOptions& options) {
  std::vector<Instance*> order;
  for (Instance& instance : instances_) {
    const double side = std::min<double>(std::sqrt(instance.area / kFillRatio) * density, kMaxSize);
    instance.side =
        std::max(static_cast<int>(side) + options.gutter, compute_min_side(layouts_[instance.layout].size(), options));
    if (instance.side > options.size.width) return -1;
    order.push_back(&instance);
  }
  std::ranges::stable_sort(order, std::greater(), &Instance::side);
  int x = options.size.width, y = options.size.height;
  for (Instance* instance : order) {
    if (x + instance->side > options.size.width) {
      x = 0;
      y -= instance->side;
    }
    if (y < 0) break;
    instance->x = std::exchange(x, x + instance->side);
    instance->y = y;
  }
  return y;
}

int InstanceAtlas::place_squares(const UnwrapOptions& options, const std::vector<Chart>& other_charts) {
  const double other_area = sum_chart_areas(other_charts), min_side = compute_min_side(other_charts.size(), options);
  const auto is_fitting = [&](double density) {
    const double texel_count = 1.0 * pack_shelves(density, options) * options.size.width;
    return texel_count >= std::max(other_area * density * density / kFillRatio, min_side * min_side);
  };
  if (!is_fitting(0)) {
    throw InputError("{}: {} instances do not fit {}x{} texels. Use a larger --size, or --vertex-light.", scene_.name,
                     instances_.size(), options.size.width, options.size.height);
  }
  double high = options.size.width / std::sqrt(std::ranges::max_element(instances_, {}, &Instance::area)->area);
  for (int step = 0; step < 30; ++step) (is_fitting((density_ + high) / 2) ? density_ : high) = (density_ + high) / 2;
  return pack_shelves(density_, options);
}

std::vector<std::pair<std::uint32_t, AtlasRect>> InstanceAtlas::append_instances(const UnwrapOptions& options,
                                                                                 std::vector<FaceGroup>& groups,
                                                                                 std::vector<Chart>& charts,
                                                                                 PageAllocation& pages) {
  if (charts.empty()) pages.density = density_;
  pages.count = 1;
  std::vector<std::pair<std::uint32_t, AtlasRect>> rects;
  const auto get_first_triangle = [&](const Instance& instance) {
    return scene_.parts[instance.groups[0].submeshes[0]].first_triangle;
  };
  const auto is_same_layout = [](const Instance& a, const Instance& b) { return a.layout == b.layout; };
  for (const auto& instances : instances_ | std::views::chunk_by(is_same_layout)) {
    const Instance& first = instances.front();
    std::vector<Chart>& shared_charts = layouts_[first.layout];
    // The smallest square decides, so that no instance has a narrower gutter.
    UnwrapOptions local_options = options;
    const int side = std::ranges::min_element(instances, {}, &Instance::side)->side;
    local_options.size = {side, side};
    const PageAllocation layout = allocate_pages(scene_, first.groups, shared_charts, local_options, compute_);
    add_degenerate_faces(scene_, first.groups, shared_charts[0]);
    for (const Instance& instance : instances) {
      const double scale = 1.0 * instance.side / side;
      for (const auto& [chart, transform] : std::views::zip(shared_charts, layout.transforms)) {
        for (std::uint32_t& triangle : charts.emplace_back(chart).triangles)
          triangle += get_first_triangle(instance) - get_first_triangle(first);
        pages.transforms.push_back({transform.scale * scale, transform.rotation,
                                    transform.offset * scale + Vec2d{1.0 * instance.x, 1.0 * instance.y}});
      }
      groups.append_range(instance.groups);
      const auto to_uv = [&](int x, int y) {
        return Vec2{static_cast<float>(x) / options.size.width, static_cast<float>(y) / options.size.height};
      };
      rects.emplace_back(instance.groups[0].object,
                         AtlasRect{0, to_uv(instance.side, instance.side), to_uv(instance.x, instance.y)});
    }
  }
  pages.page_by_group.resize(groups.size());
  return rects;
}

}  // namespace texkiln::unwrapping
