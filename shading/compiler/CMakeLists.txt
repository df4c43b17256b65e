# src/frontend compiles to SPIR-V, src/spirv translates that to the IR of src/ir, and src/jit generates machine code.
texkiln_library(DEPENDS texture PRECOMPILE <cstdint>)
# This code gains nothing from -O3 but a longer build.
target_compile_options(texkiln_compiler PRIVATE $<$<CONFIG:Release>:-O2>)

if(NOT TEXKILN_LLVM)
  get_target_property(sources texkiln_compiler SOURCES)
  list(FILTER sources EXCLUDE REGEX "/src/(frontend|spirv)/[^/]*$|src/jit/jit_function.cpp$")
  set_property(TARGET texkiln_compiler PROPERTY SOURCES ${sources} disabled/compiler_disabled.cpp)
  return()
endif()

find_package(Threads REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
find_package(glslang REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG)

# LLVM is loaded at run time, so that commands without a shader start quickly.
get_target_property(llvm_library LLVM LOCATION)
file(REAL_PATH ${llvm_library} llvm_library)
target_include_directories(texkiln_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_source_files_properties(src/jit/jit_function.cpp PROPERTIES
  COMPILE_DEFINITIONS TEXKILN_LLVM_LIBRARY="${llvm_library}")

# We link a copy of glslang's compiler whose calls to libm and strlen are redirected to glslang_hooks/.
add_library(texkiln_glslang_hooks STATIC glslang_hooks/constant_math.cpp glslang_hooks/constant_rounding.cpp
  glslang_hooks/preprocessor_budget.cpp)
target_include_directories(texkiln_glslang_hooks PRIVATE src include)
target_include_directories(texkiln_glslang_hooks SYSTEM PRIVATE
  $<TARGET_PROPERTY:glslang::glslang,INTERFACE_INCLUDE_DIRECTORIES>)
texkiln_flags(texkiln_glslang_hooks)
target_link_libraries(texkiln_glslang_hooks PRIVATE texkiln::base)
set(renames --redefine-sym strlen=texkiln_counting_strlen)
foreach(function sin cos tan asin acos atan atan2 exp exp2 log log2 pow)
  list(APPEND renames --redefine-sym ${function}=texkiln_fold_${function})
endforeach()
get_target_property(original glslang::MachineIndependent LOCATION)
set(copy ${CMAKE_CURRENT_BINARY_DIR}/libMachineIndependent.a)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
execute_process(COMMAND ${CMAKE_OBJCOPY} -D ${renames} ${original} ${copy}.new COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${copy}.new ${copy} ONLY_IF_DIFFERENT)
get_target_property(configurations glslang::MachineIndependent IMPORTED_CONFIGURATIONS)
foreach(configuration ${configurations})
  set_target_properties(glslang::MachineIndependent PROPERTIES IMPORTED_LOCATION_${configuration} ${copy})
endforeach()
target_link_libraries(glslang::MachineIndependent INTERFACE texkiln_glslang_hooks)
# glslang defines these itself, so renaming would not separate the calls from the definitions.
set(rounding_source glslang_hooks/constant_rounding.cpp)
foreach(definition
    LITERAL=_ZNK7glslang13TIntermediate16addConstantUnionEdNS_10TBasicTypeERKNS_10TSourceLocEb
    UNARY=_ZNK7glslang20TIntermConstantUnion4foldENS_9TOperatorERKNS_5TTypeE
    BINARY=_ZNK7glslang20TIntermConstantUnion4foldENS_9TOperatorEPKNS_12TIntermTypedE
    AGGREGATE=_ZN7glslang13TIntermediate4foldEPNS_16TIntermAggregateE)
  set_property(SOURCE ${rounding_source} APPEND PROPERTY COMPILE_DEFINITIONS TEXKILN_FOLD_${definition})
  string(REGEX REPLACE ".*=" "" symbol ${definition})
  target_link_options(glslang::MachineIndependent INTERFACE LINKER:--wrap=${symbol})
endforeach()

target_link_libraries(texkiln_compiler PRIVATE glslang::SPIRV glslang::glslang
  glslang::glslang-default-resource-limits SPIRV-Tools-opt ${CMAKE_DL_LIBS})
