texkiln_library(DEPENDS geometry rasterizer)
