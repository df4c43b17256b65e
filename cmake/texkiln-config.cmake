include(${CMAKE_CURRENT_LIST_DIR}/texkiln-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/TexkilnVerify.cmake)
