#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "texkiln/settings.h"

namespace TEXKILN_API texkiln {

struct ProbeReport {
  struct Hit {
    std::string page;  // SET, UDIM or SET.UDIM. Empty if there is only one page.
    std::string face;
    ShaderProbe values;
  };
  std::filesystem::path model;
  Texel texel;
  std::vector<Hit> hits;  // One for each page on which the texel is covered.
  std::vector<std::string> warnings;
};

/// Evaluates `settings.shader` at the shading point of `texel`, on the CPU. Writes no file. Throws InputError.
ProbeReport probe_texel(const std::filesystem::path& model, const BakeSettings& settings, Texel texel);

/// Returns human-readable lines.
std::vector<std::string> describe_probe(const ProbeReport& report);
std::string to_json(const ProbeReport& report);

}  // namespace TEXKILN_API texkiln
