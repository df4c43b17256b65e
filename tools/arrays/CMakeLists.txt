texkiln_library(DEPENDS project)
