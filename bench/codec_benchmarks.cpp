// Benchmarks encoding and decoding of a baked image in each file format.

#include "base/text.h"
#include "benchmarks.h"
#include "texkiln/bake.h"
#include "texkiln/image_file.h"

namespace texkiln::bench {
namespace {

void benchmark_codec(benchmark::State& state, FileFormat format, bool is_decode) {
  const Depth depth = format == FileFormat::kExr ? Depth::kHalf : Depth::kUint8;
  const std::vector<BakedPage> pages =
      bake(make_grid_scene(64), {.maps = {{&find_map("world-normal"), depth}}, .size = kImageSize});
  const Image& image = pages[0].maps[0].image;
  const std::string encoded = encode_image(image, {format});
  while (state.KeepRunning()) {
    Stopwatch stopwatch;
    is_decode ? benchmark::DoNotOptimize(decode_image(encoded, "image"))
              : benchmark::DoNotOptimize(encode_image(image, {format}));
    state.SetIterationTime(stopwatch.measure_lap() / 1000);
  }
  report_rate(state, "texels", kImageSize.width * kImageSize.height);
}

}  // namespace

void register_codec_benchmarks() {
  for (const FileFormat format : {FileFormat::kPng, FileFormat::kExr, FileFormat::kTiff, FileFormat::kTga}) {
    for (const bool is_decode : {false, true}) {
      register_benchmark(format_text("{}/{}", is_decode ? "read" : "write", get_extension(format)), Simd::kAuto, 5,
                         [=](benchmark::State& state) { benchmark_codec(state, format, is_decode); });
    }
  }
}

}  // namespace texkiln::bench
