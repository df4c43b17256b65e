cmake_minimum_required(VERSION 4.4)
project(verify_example LANGUAGES CXX)
enable_testing()

find_package(texkiln REQUIRED)
# Your engine goes after RENDER. Here it is texkiln's own OpenGL back end.
set(draw --uv 1 --map world-normal --size 128)
texkiln_add_verify_test(NAME pot_normals MODEL ../pot/pot.gltf IMAGE normals.png OPTIONS ${draw}
  RENDER texkiln::command bake ${PROJECT_SOURCE_DIR}/../pot/pot.gltf ${draw} --backend gl -o normals.png)
