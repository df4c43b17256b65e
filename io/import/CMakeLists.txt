texkiln_library(DEPENDS ${texkiln_importers})
list(TRANSFORM texkiln_importers REPLACE ".+" "IMPORTER(\\0)" OUTPUT_VARIABLE entries)
list(JOIN entries "" entries)
target_compile_definitions(texkiln_import PRIVATE "TEXKILN_IMPORTERS=${entries}")
