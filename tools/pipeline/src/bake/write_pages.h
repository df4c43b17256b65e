#pragma once

#include <string>
#include <vector>

#include "pipeline/model_job.h"
#include "texkiln/staged_files.h"

namespace texkiln {

class ShardSet;

/// The source of tiles and the destinations of encoded images.
struct PageIo {
  const ShardSet* shards = nullptr;                    // Null: tiles are shaded locally.
  StagedFiles* files = nullptr;                        // Null: no file is written.
  std::vector<std::string>* encoded_images = nullptr;  // If set, also receives each output's bytes.
  std::vector<BakedMap>* baked_maps = nullptr;         // If set, receives each output, and nothing is encoded.
};

/// Bakes and encodes the outdated outputs, and sets their hashes and statistics. Must be called within
/// run_in_task_arena().
void write_pages(const ModelJob& model_job, const BakeSettings& settings, const PageIo& io, ModelReport& report);

/// These two perform the validation of write_pages(), without shading.
void validate_pages(const ModelJob& model_job, const BakeSettings& settings);
void validate_base_images(const ModelJob& model_job, const BakeSettings& settings, const ModelReport& report);

/// Returns an encoded 1x1 image for each output.
std::vector<std::string> encode_placeholders(const ModelJob& model_job, const ModelReport& report);

}  // namespace texkiln
