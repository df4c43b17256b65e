set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The texkiln contributors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Bakes shading into textures on the CPU, with the same bytes on every machine.
Holds the command, and the C++ library with its headers.")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

# dpkg-shlibdeps finds what is linked, by the codecs module and texkiln-assimp too, but not what dlopen loads.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TEXKILN_LLVM)
  get_directory_property(llvm_version DIRECTORY shading/compiler DEFINITION LLVM_VERSION_MAJOR)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libllvm${llvm_version})
endif()
if(TEXKILN_OPENGL)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libegl1, libopengl0 | libgl1, libegl-mesa0 | libegl-vendor, libgl1-mesa-dri")
endif()

include(CPack)
