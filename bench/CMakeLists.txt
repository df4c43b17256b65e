find_package(benchmark REQUIRED)

add_executable(texkiln_bench bake_benchmarks.cpp benchmarks.cpp codec_benchmarks.cpp view_benchmarks.cpp)
target_link_libraries(texkiln_bench PRIVATE texkiln::bake texkiln::view texkiln::import benchmark::benchmark)
target_compile_definitions(texkiln_bench PRIVATE TEXKILN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
texkiln_flags(texkiln_bench)

add_executable(texkiln_compression_report compression_report.cpp)
target_include_directories(texkiln_compression_report PRIVATE ../tests)
target_link_libraries(texkiln_compression_report PRIVATE texkiln::image)
texkiln_flags(texkiln_compression_report)

add_executable(texkiln_library_calls EXCLUDE_FROM_ALL library_calls.cpp)
target_link_libraries(texkiln_library_calls PRIVATE texkiln::bake texkiln::view texkiln::unwrap texkiln::import)
texkiln_flags(texkiln_library_calls)

add_executable(texkiln_draw_bench draw_benchmark.cpp)
target_link_libraries(texkiln_draw_bench PRIVATE texkiln::opengl benchmark::benchmark)
texkiln_flags(texkiln_draw_bench)

add_executable(texkiln_gl_bake baselines/gl_bake.cpp)
target_link_libraries(texkiln_gl_bake PRIVATE texkiln::import texkiln::egl)
texkiln_flags(texkiln_gl_bake)

# The command, with critical_path.cpp in place of its parallel loops. It finds the command's modules beside it.
add_executable(texkiln_critical_path critical_path.cpp)
target_link_libraries(texkiln_critical_path PRIVATE texkiln_cli nlohmann_json::nlohmann_json)
texkiln_flags(texkiln_critical_path)
set_target_properties(texkiln_critical_path PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(definition
    MAIN=main
    THREAD_COUNT=_ZN7texkiln16get_thread_countEv
    EACH=_ZN7texkiln17parallel_for_eachEmRKSt8functionIFvmEE
    RANGES=_ZN7texkiln19parallel_for_rangesEmmRKSt8functionIFvmmEE
    WORKERS=_ZN7texkiln20parallel_for_workersEmRKSt8functionIFvmmEE
    PIPELINE=_ZN7texkiln20run_ordered_pipelineEmRKSt8functionIFvmEES4_)
  string(REGEX MATCH "(.*)=(.*)" match ${definition})
  target_compile_definitions(texkiln_critical_path PRIVATE TEXKILN_WRAP_${CMAKE_MATCH_1}="__wrap_${CMAKE_MATCH_2}")
  target_link_options(texkiln_critical_path PRIVATE LINKER:--wrap=${CMAKE_MATCH_2},--require-defined=${CMAKE_MATCH_2})
endforeach()
