texkiln_library(DEPENDS compiler material)
