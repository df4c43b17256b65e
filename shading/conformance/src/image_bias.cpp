#include "image_bias.h"

#include <map>
#include <mutex>
#include <random>

#include "for_each_tile.h"

namespace texkiln::conformance {
namespace {

/// Whole blocks are sampled, because a shader costs as much for one lane as for all.
constexpr std::size_t kMaxBlockCount = 512;

std::vector<std::size_t> select_texels(Size size, std::span<const Duty> duties) {
  std::vector<Texel> blocks;
  for (Texel origin; origin.y < size.height; origin.y += kBlockSide) {
    for (origin.x = 0; origin.x < size.width; origin.x += kBlockSide) {
      if (duties[get_texel_index(origin, size)] == Duty::kCovered) blocks.push_back(origin);
    }
  }
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the verdict must be reproducible.
  std::minstd_rand random;
  std::vector<std::size_t> texels;
  for (std::size_t k = 0; k < std::min(blocks.size(), kMaxBlockCount); ++k) {
    std::swap(blocks[k], blocks[k + random() % (blocks.size() - k)]);
    for (Texel texel = blocks[k]; texel.y < std::min(blocks[k].y + kBlockSide, size.height); ++texel.y) {
      for (texel.x = blocks[k].x; texel.x < std::min(blocks[k].x + kBlockSide, size.width); ++texel.x) {
        if (duties[get_texel_index(texel, size)] == Duty::kCovered) texels.push_back(get_texel_index(texel, size));
      }
    }
  }
  return texels;
}

using Outcomes = std::vector<std::optional<BoundedValue>>;

std::optional<Bias> test_texels(const DrawSetup& setup, const ImageCheck& check, std::span<const std::size_t> indices,
                                ErrorModel errors, const Compute& compute) {
  const int channel_count = std::min(check.kernel.channels, check.input.image->format().channels);
  std::map<std::size_t, std::array<BiasSample, 4>> samples;  // Ordered, so that sums do not depend on the threads.
  std::mutex mutex;
  for_each_tile(setup, {&check, 1}, {}, compute, indices, [&](TileVerifier& verifier, auto texels) {
    const Outcomes outcomes = verifier.shade_texels(check, errors);
    std::vector<Outcomes> biased;
    for (const auto& [lod_bias, shift, uv_offset] : list_bias_probes(setup.draw_list.driver)) {
      const ErrorModel probe = {.lod_bias = lod_bias, .shift = {shift.x, shift.y}, .uv_offset = uv_offset};
      const bool has_effect = shift != Vec2() || check.kernel.textures || check.kernel.bindings != nullptr;
      biased.push_back(has_effect ? verifier.shade_texels(check, probe) : outcomes);
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t index = 0; index < texels.size(); ++index) {
      const std::optional<BoundedValue>& outcome = outcomes[index];
      if (!outcome || outcome->is_chaotic) continue;
      const Texel texel = texels[index].texel;
      const std::array actual = load_texel(*check.input.image, texel);
      std::array<BiasSample, 4>& channels = samples[get_texel_index(texel, setup.draw_list.size)];
      for (int k = 0; k < channel_count; ++k) {
        BiasSample& sample = channels[k];
        sample = {outcome->nominal[k], outcome->bounds[k].low, outcome->bounds[k].high, actual[k]};
        std::array<float, kBiasProbeCount> values;
        for (std::size_t probe = 0; probe < values.size(); ++probe)
          values[probe] = biased[probe][index].value_or(*outcome).nominal[k];
        apply_bias_probes(values, sample);
      }
    }
  });
  std::optional<Bias> bias;
  for (int k = 0; k < channel_count && !bias; ++k) {
    std::vector<BiasSample> channel;
    channel.reserve(samples.size());
    for (const auto& [index, channels] : samples) channel.push_back(channels[k]);
    bias = detect_bias(channel);
  }
  return bias;
}

}  // namespace

std::optional<Bias> find_image_bias(const DrawSetup& setup, const ImageCheck& check, std::span<const Duty> duties,
                                    const Compute& compute) {
  if (!check.has_values() || !check.is_averaged()) return std::nullopt;
  const std::vector<std::size_t> texels = select_texels(setup.draw_list.size, duties);
  ErrorModel errors = {.has_input_errors = true, .is_systematic = true};
  std::optional<Bias> bias = test_texels(setup, check, texels, errors, compute);
  if (!bias || check.kernel.bindings == nullptr) return bias;
  // The shader's own rounding is costly to model, and can only excuse a bias.
  errors.has_arithmetic_errors = true;
  return test_texels(setup, check, texels, errors, compute);
}

}  // namespace texkiln::conformance
