#pragma once

#include <string>
#include <vector>

#include "texkiln/shader.h"

namespace TEXKILN_API texkiln {

/// The images of a texture of any target.
struct LayeredTexture {
  TextureTarget target = TextureTarget::k2d;
  bool srgb = false;
  bool is_depth = false;  // If so, its images have one float channel; otherwise three or four channels.
  ShaderType::Scalar scalar = ShaderType::Scalar::kFloat;  // Integers have 32 bits, and are bit-cast to Depth::kFloat.
  /// Indexed by mip level, then by array layer, cube face or 3D slice. Row 0 is at t = 0.
  std::vector<std::vector<Image>> levels;

  /// Returns a texture without levels, of the type that `sampler` reads.
  static LayeredTexture make_for_sampler(const ShaderInterface::SamplerUniform& sampler, bool srgb);

  /// Converts `image` to this texture's type, and appends its `layer_count` layers, which are stacked from top to
  /// bottom, to the last level. If `layer_count` is 0, the layers of a target that has several are square, or one row
  /// each. Throws InputError, which starts with `name`.
  void add_layers(const Image& image, int layer_count, const std::string& name);
  /// Appends box-filtered levels down to 1x1. Does nothing for integers, and for 3D and rectangle textures. Call it
  /// within run_in_task_arena().
  void generate_mips();
  /// Returns the layers as the CPU samples them. Call it within run_in_task_arena().
  std::vector<Texture> convert_layers() const;
  /// Returns `state` without what this type of texture forbids: filtering of integers, and wrapping or mip levels of a
  /// rectangle.
  SamplerState restrict_sampler(SamplerState state) const;
  /// Throws InputError, which mentions `name`, if a level has the wrong size or number of layers.
  void check_levels(const std::string& name) const;
};

}  // namespace TEXKILN_API texkiln
