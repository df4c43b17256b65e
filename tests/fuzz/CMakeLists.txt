# docs/untrusted.md says how to run these. Without libFuzzer they are only compiled, so that they cannot go stale.
option(TEXKILN_FUZZERS "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

if(TEXKILN_FUZZERS)
  set(coverage -fsanitize=fuzzer-no-link)
  target_compile_options(texkiln_gltf PRIVATE ${coverage})
  target_compile_options(texkiln_interchange PRIVATE ${coverage})
  target_compile_options(texkiln_compiler PRIVATE ${coverage})
  # Clang rejects a precompiled header that was made with other sanitizers.
  set_target_properties(texkiln_interchange PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  file(GLOB obj_sources ${PROJECT_SOURCE_DIR}/io/obj/src/*.cpp)
  set_source_files_properties(${obj_sources} ../../tools/pipeline/src/bake/shard_file.cpp
    ../../shading/bake/src/tile_baker.cpp ../../shading/bake/src/raw_tile.cpp
    TARGET_DIRECTORY texkiln_obj texkiln_pipeline texkiln_bake
    PROPERTIES COMPILE_OPTIONS ${coverage} SKIP_PRECOMPILE_HEADERS ON)
  # These take longer to optimize than to run.
  foreach(target texkiln_cli texkiln_compiler texkiln_options texkiln_pipeline texkiln_project)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
  set_source_files_properties(../../shading/runtime/src/encode.cpp TARGET_DIRECTORY texkiln_runtime
    PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endif()

foreach(name obj gltf ply shard spirv)
  if(TEXKILN_FUZZERS)
    add_executable(${name}_fuzz ${name}_fuzz.cpp)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzz OBJECT ${name}_fuzz.cpp)
  endif()
  texkiln_flags(${name}_fuzz)
  target_link_libraries(${name}_fuzz PRIVATE texkiln_test_support)
endforeach()
