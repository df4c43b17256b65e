// tinygltf's writer needs <fstream> even though TINYGLTF_NO_FS omits the include.
#include <fstream>

#define TINYGLTF_IMPLEMENTATION
#include "gltf/tinygltf.h"
