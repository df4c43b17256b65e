// The traced maps that a shader reads. The denoiser needs a whole page, so they are baked before the shader runs.
#pragma once

#include <deque>

#include "texkiln/bake.h"

namespace texkiln {

/// Returns the traced maps that the shaders of `options` read, if they are denoised.
std::vector<MapRequest> list_denoised_inputs(const BakeOptions& options);

/// Returns the traced map `name` as a shader reads it: from the DenoisedInputs of its bake, or else by tracing.
const Map& find_input_map(std::string_view name);

class DenoisedInputs {
 public:
  /// Returns null if list_denoised_inputs() is empty.
  static std::unique_ptr<DenoisedInputs> create_if_needed(const Scene& scene, const BakeOptions& options,
                                                          Compute compute);
  DenoisedInputs(const Scene& scene, const BakeOptions& input_options, Compute compute);

  /// Replaces `maps` by copies that read the page which was baked last.
  void bind_maps(std::span<MapRequest> maps);
  void bake_page(const BakePlan& plan, const Page& page) { baker_.bake(plan, page, page_); }
  void clear_page() { page_ = {}; }

  /// Returns null if there is no page, or if `map` is not among the inputs.
  const Image* find_image(const Map& map) const;

 private:
  std::vector<MapRequest> inputs_;
  Baker baker_;
  BakedPage page_;
  std::deque<Map> bound_maps_;
};

}  // namespace texkiln
