pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
texkiln_library(LIBRARIES TBB::tbb PkgConfig::xxhash PRECOMPILE <cstdint>)

# SSSE3 would only add compile time, and our structs cannot hold the sizeless vectors of SVE.
target_link_libraries(texkiln_base PUBLIC hwy::hwy)
target_compile_definitions(texkiln_base PUBLIC HWY_COMPILE_ALL_ATTAINABLE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
