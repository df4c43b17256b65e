include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(texkiln_shared PROPERTIES EXPORT_NAME texkiln)
install(TARGETS texkiln_shared EXPORT texkiln FILE_SET HEADERS)

set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/texkiln)
install(FILES LICENSE DESTINATION ${documents} RENAME copyright)
install(FILES README.md CHANGELOG.md ARCHITECTURE.md CONTRIBUTING.md DESTINATION ${documents})
install(DIRECTORY docs examples DESTINATION ${documents})

if(TEXKILN_FILES)
  set_target_properties(texkiln PROPERTIES EXPORT_NAME command)
  install(TARGETS texkiln EXPORT texkiln)
  # Where io/file/src/module_path.cpp searches.
  install(TARGETS texkiln_codecs texkiln_assimp DESTINATION lib/texkiln)
endif()

# The command writes these itself, from the data that its --help is made of.
if(TEXKILN_FILES AND (CMAKE_CROSSCOMPILING_EMULATOR OR NOT CMAKE_CROSSCOMPILING))
  add_custom_command(OUTPUT texkiln.1.gz texkiln.bash DEPENDS texkiln VERBATIM
    COMMAND texkiln --man-page > texkiln.1
    COMMAND gzip -9 --force --no-name texkiln.1
    COMMAND texkiln --bash-completion > texkiln.bash)
  add_custom_target(texkiln_manual ALL DEPENDS texkiln.1.gz texkiln.bash)
  install(FILES ${PROJECT_BINARY_DIR}/texkiln.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/texkiln.bash RENAME texkiln
    DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions)
endif()

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/texkiln)
install(EXPORT texkiln NAMESPACE texkiln:: FILE texkiln-targets.cmake DESTINATION ${config})
install(FILES cmake/texkiln-config.cmake cmake/TexkilnVerify.cmake DESTINATION ${config})
write_basic_package_version_file(texkiln-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/texkiln-config-version.cmake DESTINATION ${config})
