#pragma once

#include <functional>
#include <span>

#include "tile_verifier.h"

namespace texkiln::conformance {

/// Row-major texel indices; nullopt for the whole image.
using TexelSelection = std::optional<std::span<const std::size_t>>;

/// For each tile, in parallel, loads the selected texels into a TileVerifier and calls `visit` with it. A tile with
/// many layers is loaded in several parts.
void for_each_tile(const DrawSetup& setup, std::span<const ImageCheck> checks, const VerifyContext& context,
                   const Compute& compute, TexelSelection selection,
                   const std::function<void(TileVerifier&, std::span<const TexelCoverage>)>& visit);

/// Returns how many of the selected texels fail `check`.
std::size_t count_failures(const DrawSetup& setup, const ImageCheck& check, const VerifyContext& context,
                           const Compute& compute, TexelSelection selection);

/// Returns the indices of the texels that fail, among those of `min_duty` or above.
std::vector<std::size_t> find_failed_texels(const Ruling& page_result, const Verdict& image_result, Duty min_duty);

/// Returns at most `max_count` evenly spaced elements of `indices`.
std::vector<std::size_t> select_subset(std::span<const std::size_t> indices, std::size_t max_count);

/// Returns nullopt if `setup.margin` is 0.
std::optional<DilationModel> make_dilation_model(const DrawSetup& setup, const Image* covered, const Compute& compute);

inline std::size_t get_texel_index(Texel texel, Size size) {
  return static_cast<std::size_t>(texel.y) * size.width + texel.x;
}

}  // namespace texkiln::conformance
