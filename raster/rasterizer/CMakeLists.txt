texkiln_library(DEPENDS scene)
