if(TEXKILN_OPENGL)
  pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET GLOBAL epoxy)
  texkiln_library(DEPENDS rasterizer LIBRARIES ${CMAKE_DL_LIBS})
  target_link_libraries(texkiln_egl PUBLIC PkgConfig::epoxy)
else()
  texkiln_library(DEPENDS rasterizer SOURCES disabled/*.cpp)
endif()
# In both configurations, so that dependent targets have the same flags, and ccache can reuse their objects.
target_compile_definitions(texkiln_egl PUBLIC EGL_NO_X11)
