#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/image.h"

namespace TEXKILN_API texkiln {

struct CasesJob {
  std::filesystem::path output;  // A directory.
  std::uint64_t seed = 0;
  Size size = {256, 256};
  Compute compute;
};

struct CaseReport {
  std::string name, description;
  std::filesystem::path path;  // Of the case's JSON file, which references its other files.
  std::size_t triangles = 0;
  std::int64_t covered = 0;
};

struct CasesReport {
  std::uint64_t seed = 0;
  Size size;
  std::vector<CaseReport> cases;
  std::vector<CaseReport> stages;  // Those of the programmable pipeline, which have no counts.
};

/// Writes each rasterization test case as JSON, a model and reference images: all files or none.
/// Throws InputError, MachineError, std::bad_alloc and Cancelled.
CasesReport write_cases(const CasesJob& job);

std::string to_json(const CasesReport& report);

}  // namespace TEXKILN_API texkiln
