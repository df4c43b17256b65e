# texkiln_add_verify_test(NAME name MODEL file IMAGE file [RENDER command...] [OPTIONS option...])
#
# Adds a test that runs `texkiln verify MODEL IMAGE OPTIONS`. RENDER writes the image first; it may start with the name
# of an executable target. MODEL is relative to the source directory, and IMAGE to the binary one, where both run.
function(texkiln_add_verify_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;MODEL;IMAGE" "RENDER;OPTIONS")
  if(NOT arg_NAME OR NOT arg_MODEL OR NOT arg_IMAGE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "texkiln_add_verify_test needs NAME, MODEL and IMAGE, and takes RENDER and OPTIONS.")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MODEL BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_test(NAME ${arg_NAME} COMMAND texkiln::command verify ${arg_MODEL} ${arg_IMAGE} ${arg_OPTIONS})
  if(NOT arg_RENDER)
    return()
  endif()
  # An image from an earlier run must not pass for a renderer that now writes none.
  add_test(NAME ${arg_NAME}.remove COMMAND ${CMAKE_COMMAND} -E rm -f ${arg_IMAGE})
  add_test(NAME ${arg_NAME}.render COMMAND ${arg_RENDER})
  set_tests_properties(${arg_NAME}.remove ${arg_NAME}.render PROPERTIES FIXTURES_SETUP ${arg_NAME}.image)
  set_tests_properties(${arg_NAME}.render PROPERTIES DEPENDS ${arg_NAME}.remove)
  set_tests_properties(${arg_NAME} PROPERTIES FIXTURES_REQUIRED ${arg_NAME}.image)
endfunction()
