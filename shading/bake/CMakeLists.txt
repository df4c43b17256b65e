texkiln_library(DEPENDS binding lighting postprocess)
