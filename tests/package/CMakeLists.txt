# Only run.sh links these. Here they get the same warnings and lint as the other sources.
file(GLOB stubs ${PROJECT_SOURCE_DIR}/*/*/disabled/*.cpp)
add_library(texkiln_stubs OBJECT ${stubs})
target_include_directories(texkiln_stubs PRIVATE ${PROJECT_SOURCE_DIR}/shading/compiler/src)
target_link_libraries(texkiln_stubs PRIVATE texkiln::opengl)
texkiln_flags(texkiln_stubs)
