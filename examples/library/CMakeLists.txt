cmake_minimum_required(VERSION 4.4)
project(bake_example LANGUAGES CXX)

if(TEXKILN_URL)
  set(TEXKILN_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(texkiln GIT_REPOSITORY ${TEXKILN_URL} GIT_TAG ${TEXKILN_TAG})
  FetchContent_MakeAvailable(texkiln)
elseif(NOT TARGET texkiln::texkiln)
  find_package(texkiln 0.7 REQUIRED)
endif()

add_executable(bake_example bake_example.cpp)
target_link_libraries(bake_example PRIVATE texkiln::texkiln)
