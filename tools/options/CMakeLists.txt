texkiln_library(DEPENDS arrays PCH_FROM pipeline)
# Parsing options takes no measurable time.
target_compile_options(texkiln_options PRIVATE $<$<CONFIG:Release>:-O1>)
