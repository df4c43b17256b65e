texkiln_library(DEPENDS bvh material)
