#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "texkiln/maps.h"

namespace TEXKILN_API texkiln {

/// Each entry's `name` is one that the shader declares. For duplicate names, the last entry applies.
struct ShaderBindings {
  struct Text {
    std::string name, text;
  };
  struct Texture {
    std::string name;
    SceneImage image;
    bool srgb = false;
    Sampler sampler;
  };
  struct Kind {
    std::string name;
    MapKind kind = MapKind::kData;  // Or kColor, or kDirection.
  };

  std::vector<Text> values;   // See ShaderValues::set_uniform().
  std::vector<Text> aliases;  // Maps an input, a uniform or a sampler to the built-in name of model data.
  std::vector<Texture> textures;
  std::vector<Kind> kinds;    // By map name. Default: that of the built-in map of that name, else kData.
  std::vector<Text> renames;  // Gives the map of an output another name.
  std::string height_output;  // If set, the map with heights in scene units from which the map `normal` is made.
};

struct ShaderCost {
  double shade_ms = 0;       // Time in shader code and texture sampling, summed over the threads.
  std::int64_t samples = 0;  // The number of samples shaded in that time.
};

/// A shader's input and output values at one texel.
struct ShaderProbe {
  struct Variable {
    std::string name;
    std::vector<float> value;
    std::vector<float> per_x, per_y;  // Derivatives; empty unless the shader needs them.
  };
  std::size_t page = 0;        // Index in BakePlan::pages.
  std::uint32_t triangle = 0;  // Index in the high-poly model, if there is one.
  std::vector<Variable> inputs, outputs;
  bool discarded = false;  // If true, `outputs` is empty.
};

}  // namespace TEXKILN_API texkiln
