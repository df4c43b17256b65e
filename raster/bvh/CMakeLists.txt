texkiln_library(DEPENDS rasterizer)
