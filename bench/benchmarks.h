#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "texkiln/compute.h"
#include "texkiln/scene.h"
#include "texkiln/stopwatch.h"

namespace texkiln::bench {

inline constexpr Size kImageSize = {1024, 1024};

/// Returns a textured, wavy dome whose grid is rotated in UV space, so that no edge is axis-aligned. Its two UV islands
/// cover half of an image of kImageSize.
Scene make_grid_scene(double texels_per_triangle);

/// Registers `body` as a manually timed benchmark named TITLE/SIMD.
void register_benchmark(const std::string& title, Simd simd, int iteration_count,
                        const std::function<void(benchmark::State&)>& body);
/// Sets the iteration time to that of `stage`, or fails the benchmark if `times` has no such stage.
void report_stage_time(benchmark::State& state, const StageTimes& times, const std::string& stage);
/// Reports `count` items per iteration as a rate, in the counter named `unit`.
void report_rate(benchmark::State& state, const std::string& unit, double count);

void register_bake_benchmarks(Simd simd);
void register_view_benchmarks(Simd simd);
/// Takes no Simd parameter: nearly all their time is in libraries.
void register_codec_benchmarks();

}  // namespace texkiln::bench
