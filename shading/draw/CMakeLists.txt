texkiln_library(DEPENDS binding)
