find_package(astcenc REQUIRED)
# stb_dxt is compiled here, so that our floating-point flags apply to it.
find_path(TEXKILN_STB_INCLUDE_DIRECTORY stb/stb_dxt.h REQUIRED)
texkiln_library(DEPENDS base LIBRARIES astcenc::astcenc)
target_include_directories(texkiln_compression SYSTEM PRIVATE ${TEXKILN_STB_INCLUDE_DIRECTORY})
