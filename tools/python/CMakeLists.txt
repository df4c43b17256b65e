# Builds the package in PROJECT_BINARY_DIR/python, which works as a PYTHONPATH. A wheel installs the same files.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 2.12 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/texkiln)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(texkiln_extension STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN texkiln ${sources})
texkiln_flags(texkiln_extension)
texkiln_link_portably(texkiln_extension)
target_compile_definitions(texkiln_extension PRIVATE TEXKILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(texkiln_extension PRIVATE texkiln::options)
set_target_properties(texkiln_extension PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB files CONFIGURE_DEPENDS texkiln/*.*)
add_custom_command(OUTPUT ${package}/_keywords.pyi DEPENDS texkiln_extension ${files} generate_stubs.py VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${files} ${package}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${package}/..
    ${Python_EXECUTABLE} -B -P ${CMAKE_CURRENT_SOURCE_DIR}/generate_stubs.py ${package}/_keywords.pyi)
add_custom_target(texkiln_python ALL DEPENDS ${package}/_keywords.pyi)

if(SKBUILD)
  # The two helpers are found beside the extension.
  install(TARGETS texkiln_extension texkiln_codecs texkiln_assimp DESTINATION texkiln)
  install(FILES ${files} ${package}/_keywords.pyi DESTINATION texkiln)
endif()
