texkiln_library(DEPENDS transfer)
