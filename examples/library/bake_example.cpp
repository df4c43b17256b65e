// Usage: bake_example MODEL OUTPUT_DIRECTORY. Writes the base colour as PNG and the position as EXR.
#include <texkiln/bake_files.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("Usage: bake_example MODEL OUTPUT_DIRECTORY");
  texkiln::BakeJob job = {.models = {argv[1]}, .output = argv[2]};
  job.settings.maps = {"basecolor", "position"};
  job.settings.bake.size = {512, 512};
  const texkiln::ModelReport report = texkiln::bake_files(job).models.at(0);
  if (report.error) throw std::runtime_error(*report.error);
  for (const texkiln::OutputReport& output : report.outputs) std::cout << output.path.string() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
