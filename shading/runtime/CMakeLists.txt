texkiln_library(DEPENDS compiler atlas)
