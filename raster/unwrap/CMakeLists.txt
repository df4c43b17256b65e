texkiln_library(DEPENDS atlas bvh LIBRARIES Eigen3::Eigen)
