texkiln_library(DEPENDS draw)
texkiln_embed(texkiln_view embedded_glsl.h texkiln::source shaders/*)
