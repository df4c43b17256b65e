texkiln_library(DEPENDS bake view)
