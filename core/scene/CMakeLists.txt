texkiln_library(DEPENDS base)
