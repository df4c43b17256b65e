find_program(TEXKILN_CCACHE ccache)
if(TEXKILN_CCACHE AND PROJECT_IS_TOP_LEVEL)
  # Precompiled headers need this setting.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TEXKILN_CCACHE})
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Gives a target the flags that all our code is compiled with.
function(texkiln_flags target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  # These come after the user's flags: contraction and fast-math would change texels from machine to machine.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off -fno-math-errno -fno-semantic-interposition
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${TEXKILN_WERROR}>:-Werror>)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # Highway marks its NEON code +crypto, and GCC will not inline that into the implicit constructors of our structs.
    # No such instruction is emitted. -Wno-psabi silences notes on changes to the ABI.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-march=armv8-a+crypto -Wno-psabi>)
  endif()
endfunction()

# What we ship must run on Debian 12, whose libstdc++ and libgcc are those of GCC 12. So the few newer functions are linked
# in and hidden. All else, and with it all state, stays in the system's libraries, which callers use too.
find_file(TEXKILN_DEBIAN_LIBSTDCXX libstdc++.so.6.0.30 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH)
function(texkiln_link_portably target)
  # Clang's sanitizers are archives too, and a program must export their allocator.
  target_link_options(${target} PRIVATE
    $<$<NOT:$<AND:$<CXX_COMPILER_ID:Clang>,$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>>:LINKER:--exclude-libs=ALL>)
  if(TEXKILN_DEBIAN_LIBSTDCXX AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_link_options(${target} PRIVATE -static-libstdc++)
    target_link_options(${target} PRIVATE ${TEXKILN_DEBIAN_LIBSTDCXX} LINKER:--undefined=__extendbfsf2 -lgcc)
  endif()
endfunction()

# texkiln_precompile(TARGET [HEADER...]) precompiles those headers and the common standard ones, which are a third of
# the build time.
function(texkiln_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <bitset> <chrono> <cmath> <deque>
    <filesystem> <format> <functional> <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <string>
    <vector> ${ARGN})
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>)
endfunction()

# texkiln_add_directories(PARENT NAME...) adds each PARENT/NAME.
function(texkiln_add_directories parent)
  foreach(name IN LISTS ARGN)
    add_subdirectory(${parent}/${name})
  endforeach()
endfunction()

# texkiln_library([DEPENDS name...] [LIBRARIES target...] [SOURCES glob...] [PRECOMPILE header... | PCH_FROM name])
# makes texkiln::NAME of the current directory. Installed headers are in include/texkiln/, headers for dependent
# targets in include/NAME/, and the rest in src/. An include that DEPENDS does not allow fails to compile.
function(texkiln_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "PCH_FROM" "DEPENDS;LIBRARIES;SOURCES;PRECOMPILE")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  if(NOT arg_SOURCES)
    set(arg_SOURCES src/*.cpp)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(texkiln_${name} STATIC ${sources})
  add_library(texkiln::${name} ALIAS texkiln_${name})
  set_property(GLOBAL APPEND PROPERTY texkiln_libraries texkiln_${name})
  list(TRANSFORM arg_DEPENDS PREPEND texkiln::)
  foreach(dependency IN LISTS arg_DEPENDS)
    if(NOT TARGET ${dependency})
      message(FATAL_ERROR "${name} depends on ${dependency}, which is not an earlier target.")
    endif()
  endforeach()
  target_link_libraries(texkiln_${name} PUBLIC ${arg_DEPENDS} PRIVATE ${arg_LIBRARIES})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(texkiln_${name} PUBLIC include)
  endif()
  target_include_directories(texkiln_${name} PRIVATE src)
  texkiln_flags(texkiln_${name})
  if(arg_PRECOMPILE)
    texkiln_precompile(texkiln_${name} ${arg_PRECOMPILE})
  elseif(arg_PCH_FROM)
    target_precompile_headers(texkiln_${name} REUSE_FROM texkiln_${arg_PCH_FROM})
  else()
    target_precompile_headers(texkiln_${name} REUSE_FROM texkiln_base)
  endif()
endfunction()

# texkiln_embed(TARGET HEADER NAMESPACE GLOB...) generates HEADER, which has some_file.ext as NAMESPACE::some_file_ext.
function(texkiln_embed target header namespace)
  set(text "#pragma once\n\n#include <string_view>\n\nnamespace ${namespace} {\n")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    file(READ ${file} contents)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    string(APPEND text "inline constexpr std::string_view ${name} = R\"embedded(${contents})embedded\";\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${header} CONTENT "@text@}\n" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
