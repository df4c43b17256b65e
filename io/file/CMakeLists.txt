pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
texkiln_library(DEPENDS scene LIBRARIES PkgConfig::utf8proc ${CMAKE_DL_LIBS})
set_property(SOURCE src/module_path.cpp PROPERTY COMPILE_DEFINITIONS TEXKILN_BUILD_TREE="${CMAKE_BINARY_DIR}")
