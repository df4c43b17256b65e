find_package(tinyobjloader REQUIRED)
texkiln_library(DEPENDS image geometry LIBRARIES tinyobjloader::tinyobjloader)
