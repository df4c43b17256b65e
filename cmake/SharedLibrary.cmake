# texkiln::texkiln, the library for users. It contains all our targets, so users need no headers of their dependencies.
add_library(texkiln_shared SHARED)
add_library(texkiln::texkiln ALIAS texkiln_shared)
get_property(libraries GLOBAL PROPERTY texkiln_libraries)
foreach(library IN LISTS libraries)
  target_sources(texkiln_shared PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(texkiln_shared PRIVATE ${library})
  get_target_property(directory ${library} SOURCE_DIR)
  file(GLOB headers CONFIGURE_DEPENDS ${directory}/include/texkiln/*.h)
  if(headers)
    target_sources(texkiln_shared INTERFACE FILE_SET HEADERS BASE_DIRS ${directory}/include FILES ${headers})
  endif()
endforeach()
set_target_properties(texkiln_shared PROPERTIES SYSTEM ON)
# The public headers that the manual shows need no more than this.
target_compile_features(texkiln_shared INTERFACE cxx_std_20)

# Our copies of glslang and tinygltf, and our inline functions, must not mix with a caller's: those may be of another
# version, or compiled with fast-math.
texkiln_link_portably(texkiln_shared)
target_link_options(texkiln_shared PRIVATE LINKER:-Bsymbolic-functions)
# Before 1.0, each minor version may break callers.
set_target_properties(texkiln_shared PROPERTIES OUTPUT_NAME texkiln LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
