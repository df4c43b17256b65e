#include "option_groups.h"

namespace texkiln {

OptionSet declare_options(OptimizeJob& job) {
  const auto parse_triangles = [&job](const std::string& text) {
    const std::string expected = "a count or a percentage, such as 5000 or 25%";
    if (text.ends_with('%')) {
      job.triangle_fraction = parse_number<double>(text.substr(0, text.size() - 1), expected) / 100;
    } else {
      job.triangle_count = std::max(0, parse_number<int>(text, expected));
    }
  };
  return {{{"Files",
            {make_path("MODEL", "MODEL", "Model files, or directories to search for them.", job.models, kRequired),
             make_path("-o,--output", "FILE.glb|DIR", "A directory gets MODEL.glb for each model.", job.output,
                       kRequiredDestination),
             make_flag("--copy-outside-images",
                       "Also bake textures from outside the model's directory. Default: reject them.",
                       job.copy_outside_images),
             make_flag("--strict", "Treat warnings as errors, and write no file for that model.", job.strict,
                       kExecutionControl)}},
           {"Quality",
            {{"--triangles", "N|P%", "Simplify to this many triangles. Default: keep all.", ValueKind::kText,
              parse_triangles},
             make_size_option("Of the atlas, in texels. Default: {}.", job.size),
             make_samples_option("Samples per texel. Default: {}.", job.samples),
             make_flag("--lossless", "Write only PNG. Default: JPEG where that halves an image of colour or roughness.",
                       job.is_lossless)}},
           make_compute_options(job.compute)}};
}

}  // namespace texkiln
