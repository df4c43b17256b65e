// Selects one of many lights in proportion to an estimate of its contribution, after Conty Estevez and Kulla,
// "Importance Sampling of Many Lights with Adaptive Tree Splitting" (2018).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/aabb.h"
#include "bvh/ray_math.h"

namespace texkiln::rays {

/// Bounds the points and normals for which a light is selected.
struct ReceiverBounds {
  Vec3 center, normal;
  float radius = 0;
  float normal_spread = 0;  // The greatest distance of a unit normal from `normal`.
};

class LightBvh {
 public:
  struct Light {
    Aabb<Vec3> box;
    Vec3 normal;      // It emits into this hemisphere, or everywhere if this is zero.
    float power = 0;  // Positive.
  };
  struct Choice {
    std::uint32_t light;
    float probability;
  };

  LightBvh() = default;
  explicit LightBvh(std::span<const Light> lights);

  double get_total_power() const { return cumulative_powers_.back(); }
  /// Selects a light by power alone, and remaps `u` to a new uniform sample.
  std::uint32_t sample_by_power(float& u) const { return sample_range(nodes_[0], 1, u).light; }
  /// Returns the probability that a Sampler for `receiver` selects `light`.
  float compute_probability(const ReceiverBounds& receiver, std::uint32_t light) const;

  /// Keeps the probabilities along the last path, so ascending samples evaluate each node once.
  class Sampler {
   public:
    Sampler(const LightBvh& bvh, const ReceiverBounds& receiver) : bvh_(bvh), receiver_(receiver) {}
    /// Remaps `u` to a new uniform sample. Returns nullopt if it reaches lights that cannot contribute.
    std::optional<Choice> sample_light(float& u);

   private:
    struct Step {
      std::uint32_t node;
      float left_probability;
    };
    const LightBvh& bvh_;
    const ReceiverBounds& receiver_;
    std::array<Step, 32> path_;
    int path_length_ = 0;
  };

 private:
  struct Node {
    Vec3 center, normal;
    float radius = 0, normal_spread = 0, power = 0;
    std::uint32_t first = 0, end = 0;  // In order_.
    std::uint32_t left = 0;            // The right child follows it.
  };
  /// Results of compute_left_probability(): the node is sampled by power alone, or cannot contribute.
  static constexpr float kByPower = -1, kNoContribution = -2;

  void build_node(std::uint32_t node, std::uint32_t first, std::uint32_t end, std::span<const Light> lights);
  float compute_left_probability(const Node& node, const ReceiverBounds& receiver) const;
  Choice sample_range(const Node& node, float probability, float& u) const;

  struct Item {
    Vec3 center;
    std::uint32_t index;
  };
  std::vector<Node> nodes_;
  std::vector<Item> order_;
  std::vector<std::uint32_t> ranks_;  // The inverse of order_.
  std::vector<double> cumulative_powers_ = {0};
};

}  // namespace texkiln::rays
