// Prints the PSNR of a block format on each image, and its speed in CPU time on one thread.
// Usage: texkiln_compression_report FORMAT IMAGE...

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <exception>
#include <span>

#include "texkiln/error.h"
#include "texkiln/image_file.h"
#include "textures/psnr.h"

namespace texkiln::bench {
namespace {

/// An exact image would make the mean infinite.
constexpr double kMaxPsnr = 60;

void print_report(BlockFormat format, std::span<char*> paths) {
  double psnr_sum = 0, total_seconds = 0, total_megatexels = 0;
  for (const char* path : paths) {
    const Image image = read_image(path);
    const std::clock_t start = std::clock();
    const std::string file = encode_image(image, {.format = FileFormat::kKtx2, .compression = format}, {.threads = 1});
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    const double megatexels = 1e-6 * image.width() * image.height();
    const int channel_count = std::min(image.format().channels, get_block_layout(format).channel_count);
    const double psnr = std::min(kMaxPsnr, test::compute_psnr(image, decode_image(file, path), channel_count));
    std::printf("%5.2f dB %7.2f Mtexels/s  %s\n", psnr, megatexels / seconds, path);
    psnr_sum += psnr;
    total_seconds += seconds;
    total_megatexels += megatexels;
  }
  std::printf("%5.2f dB %7.2f Mtexels/s  mean of %zu images, each at most %.0f dB\n",
              psnr_sum / static_cast<double>(paths.size()), total_megatexels / total_seconds, paths.size(), kMaxPsnr);
}

}  // namespace
}  // namespace texkiln::bench

int main(int argc, char** argv) try {
  using namespace texkiln;
  const std::vector<BlockFormat> formats = list_block_formats();
  const auto format =
      std::ranges::find_if(formats, [&](BlockFormat entry) { return argc > 2 && name(entry) == argv[1]; });
  if (format == formats.end()) throw InputError("usage: texkiln_compression_report bc7|bc5|astc4x4|... IMAGE...");
  bench::print_report(*format, {argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
