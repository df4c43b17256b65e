#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "base/digest.h"
#include "pipeline/model_job.h"

namespace texkiln {

/// Computes cache keys from all that affects the texels: version, settings, atlas layout and input file contents.
class CacheKeyBuilder {
 public:
  CacheKeyBuilder(const BakeJob& job, const ModelJob& model_job);

  std::uint64_t compute_output_key(std::size_t index, const OutputReport& output);
  std::uint64_t compute_shard_key();

 private:
  std::uint64_t hash_image(const Scene& scene, std::uint32_t image) const;
  std::uint64_t hash_all_images(const Scene& scene) const;
  std::uint64_t get_model_images_hash();

  const BakeJob& job_;
  const ModelJob& model_job_;
  std::uint64_t common_hash_;
  std::optional<std::uint64_t> model_images_hash_;
  /// Of the --over images, by pass, map and page group, because stitching reads neighbouring pages.
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, Digest> base_image_digests_;
};

}  // namespace texkiln
