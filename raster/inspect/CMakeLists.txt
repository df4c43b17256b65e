texkiln_library(DEPENDS atlas)
