texkiln_library(DEPENDS runtime LIBRARIES Eigen3::Eigen)
