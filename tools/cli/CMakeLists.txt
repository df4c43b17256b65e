find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(texkiln_cli OBJECT ${sources})
texkiln_flags(texkiln_cli)
texkiln_precompile(texkiln_cli)
# Parsing options takes no measurable time.
target_compile_options(texkiln_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(texkiln_cli PRIVATE src)
target_compile_definitions(texkiln_cli PRIVATE TEXKILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(texkiln_cli PRIVATE texkiln::options CLI11::CLI11 tomlplusplus::tomlplusplus)

add_executable(texkiln)
add_executable(texkiln::command ALIAS texkiln)
target_link_libraries(texkiln PRIVATE texkiln_cli)
texkiln_link_portably(texkiln)
set_target_properties(texkiln PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
