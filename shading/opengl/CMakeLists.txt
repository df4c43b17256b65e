if(NOT TEXKILN_OPENGL)
  texkiln_library(DEPENDS bake view egl SOURCES disabled/*.cpp)
  return()
endif()

texkiln_library(DEPENDS bake view egl)
texkiln_embed(texkiln_opengl embedded_shaders.h texkiln::gl::source shaders/*)
