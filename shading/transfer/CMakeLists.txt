texkiln_library(DEPENDS raytrace)
