#include "options/project_options.h"

#include "option_groups.h"
#include "option_selection.h"

namespace texkiln {

OptionSet declare_options(ProjectJob& job) {
  ProjectionOptions& projection = job.projection;
  BakeOptions& bake = projection.bake;
  const OptionGroup files = {
      "Files",
      {make_model_option(job.model),
       make_path("CAMERAS", "CAMERAS",
                 "JSON files that list the images and their cameras: transforms.json, or reports of `view --json`.",
                 job.camera_files, kRequired),
       make_path("-o,--output", "NAME.EXT", "The texture. Optional with --export.", job.output, kNoOutputEffect),
       make_path("--save-mask", "NAME.png", "Write 255 where an image sees the texel, and 0 elsewhere.",
                 job.mask_output, kNoOutputEffect),
       make_path("--export", "FILE.glb|FILE.gltf",
                 "Write the model with the texture as its base colour. A model without UVs is unwrapped.",
                 job.export_to)}};
  const OptionGroup blending = {
      "Blending",
      {make_number("--max-angle", "DEGREES", "An image sees a surface up to this angle from its normal. Default: {}.",
                   projection.max_angle),
       make_number("--sharpness", "N",
                   "The exponent of the weights, from 0, which averages all images, to 16. Default: {}.",
                   projection.sharpness),
       make_flag("--no-level", "Keep each image's exposure. Default: scale each so that they agree where they overlap.",
                 projection.levels_exposure, {}, false),
       make_flag("--no-fill", "Give unseen texels the background. Default: diffuse colour into them over the surface.",
                 projection.fills_unseen, {}, false),
       make_flag("--linear", "Integer images hold data. Default: they are sRGB, and are blended in linear light.",
                 projection.is_srgb, {}, false)}};
  OptionGroup texture = {
      "Texture",
      {make_size_option("In texels, up to 32768 a side. Default: {}.", bake.size),
       make_depth_option("Bits per channel. Default: float for EXR, 8 for other files, else that of the first image.",
                         projection.depth),
       make_normals_option(job.normals), make_single_overlap_option(bake.overlap),
       make_flag("--stitch", "Match bilinear samples across UV seams.", bake.stitch)}};
  texture.options.append_range(select_options({make_coverage_options(bake), make_layout_options(bake.atlas, nullptr)},
                                              {"--margin", "--background", "--uv", "--only", "--exclude"}));
  const OptionGroup unwrapping = {"Unwrapping", select_options({make_unwrap_options(job.unwrap, job.unwrapping)},
                                                               {"--unwrap", "--gutter", "--scale-hidden"})};
  return {{files, blending, texture, unwrapping, make_compute_options(job.compute)}};
}

}  // namespace texkiln
