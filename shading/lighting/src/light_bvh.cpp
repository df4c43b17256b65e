#include "light_bvh.h"

#include "geometry/kd_tree.h"

namespace texkiln::rays {
namespace {

constexpr float kOneBelowOne = 1 - 0x1p-24F;

}  // namespace

LightBvh::LightBvh(std::span<const Light> lights) : ranks_(lights.size()) {
  if (lights.empty()) return;
  for (const Light& light : lights)
    order_.push_back({(light.box.min + light.box.max) * 0.5F, static_cast<std::uint32_t>(order_.size())});
  nodes_.resize(1);
  build_node(0, 0, lights.size(), lights);
  for (std::uint32_t rank = 0; rank < order_.size(); ++rank) {
    ranks_[order_[rank].index] = rank;
    cumulative_powers_.push_back(cumulative_powers_.back() + lights[order_[rank].index].power);
  }
}

void LightBvh::build_node(std::uint32_t node, std::uint32_t first, std::uint32_t end, std::span<const Light> lights) {
  const std::span<Item> items = std::span(order_).subspan(first, end - first);
  if (items.size() == 1) {
    const Light& light = lights[items[0].index];
    nodes_[node] = {
        items[0].center, light.normal, length(light.box.get_size()) / 2, light.normal == Vec3{} ? 2.0F : 0, light.power,
        first,           end};
    return;
  }
  Aabb<Vec3> centers;
  for (const Item& item : items) centers.add_point(item.center);
  split_longest_axis(items, items.size() / 2, centers, [](const Item& item) -> const Vec3& { return item.center; });
  const std::uint32_t left = nodes_.size(), middle = first + items.size() / 2;
  nodes_.resize(left + 2);
  build_node(left, first, middle, lights);
  build_node(left + 1, middle, end, lights);
  Aabb<Vec3> box;
  for (const Item& item : items) box.add_box(lights[item.index].box);
  const Node &a = nodes_[left], &b = nodes_[left + 1];
  const Vec3 normal = (a.normal + b.normal) * 0.5F;
  nodes_[node] = {(box.min + box.max) * 0.5F,
                  normal,
                  length(box.get_size()) / 2,
                  length(a.normal - normal) + std::max(a.normal_spread, b.normal_spread),
                  a.power + b.power,
                  first,
                  end,
                  left};
}

float LightBvh::compute_left_probability(const Node& node, const ReceiverBounds& receiver) const {
  const Vec3 to_node = node.center - receiver.center;
  // The lights of a distant node contribute alike, unless they face different ways.
  const float distance_ratio = node.normal_spread < 0.25F ? 4 : 32;
  if (node.left == 0 || square(distance_ratio * node.radius) < dot(to_node, to_node)) return kByPower;
  // Both cosines are upper bounds, so a light that can contribute has a positive probability.
  const auto estimate_importance = [&](const Node& child) {
    const Vec3 offset = child.center - receiver.center;
    const float radius = child.radius + receiver.radius;
    const float distance_sq = std::max({dot(offset, offset), square(radius), 0x1p-100F});
    const float inverse_distance = 1 / std::sqrt(distance_sq);
    const auto bound_cosine = [&](float height, float spread) {
      return std::clamp((height + radius) * inverse_distance + spread, 0.0F, 1.0F);
    };
    return child.power / distance_sq * bound_cosine(dot(offset, receiver.normal), receiver.normal_spread) *
           bound_cosine(-dot(offset, child.normal), child.normal_spread);
  };
  const float left = estimate_importance(nodes_[node.left]), sum = left + estimate_importance(nodes_[node.left + 1]);
  return sum == 0 ? kNoContribution : sum < kInfinity ? left / sum : kByPower;
}

LightBvh::Choice LightBvh::sample_range(const Node& node, float probability, float& u) const {
  if (node.left == 0) return {order_[node.first].index, probability};
  const double* const sums = cumulative_powers_.data();
  const double total = sums[node.end] - sums[node.first], target = sums[node.first] + u * total;
  const std::size_t rank = std::upper_bound(sums + node.first + 1, sums + node.end, target) - sums - 1;
  const double power = sums[rank + 1] - sums[rank];
  u = std::min(kOneBelowOne, static_cast<float>((target - sums[rank]) / power));
  return {order_[rank].index, probability * static_cast<float>(power / total)};
}

std::optional<LightBvh::Choice> LightBvh::Sampler::sample_light(float& u) {
  float probability = 1;
  for (std::uint32_t index = 0, depth = 0;; ++depth) {
    const Node& node = bvh_.nodes_[index];
    if (std::cmp_greater_equal(depth, path_length_) || path_[depth].node != index) {
      path_[depth] = {index, bvh_.compute_left_probability(node, receiver_)};
      path_length_ = static_cast<int>(depth) + 1;
    }
    const float left = path_[depth].left_probability;
    if (left == kNoContribution) return std::nullopt;
    if (left == kByPower) return bvh_.sample_range(node, probability, u);
    const bool goes_left = u < left;
    probability *= goes_left ? left : 1 - left;
    u = std::min(goes_left ? u / left : (u - left) / (1 - left), kOneBelowOne);
    index = node.left + (goes_left ? 0 : 1);
  }
}

float LightBvh::compute_probability(const ReceiverBounds& receiver, std::uint32_t light) const {
  const std::uint32_t rank = ranks_[light];
  const auto sum_powers = [&](std::uint32_t first, std::uint32_t end) {
    return cumulative_powers_[end] - cumulative_powers_[first];
  };
  float probability = 1;
  for (const Node* node = nodes_.data(); node->left != 0;) {
    const float left = compute_left_probability(*node, receiver);
    if (left == kNoContribution) return 0;
    if (left == kByPower)
      return probability * static_cast<float>(sum_powers(rank, rank + 1) / sum_powers(node->first, node->end));
    const bool goes_left = rank < nodes_[node->left].end;
    probability *= goes_left ? left : 1 - left;
    node = &nodes_[node->left + (goes_left ? 0 : 1)];
  }
  return probability;
}

}  // namespace texkiln::rays
