#pragma once

#include "node_table.h"

namespace texkiln::interchange {

/// Sets the nodes and animations of `rig`, without the channels of nodes that never leave their pose. May move
/// transforms between the entries of `nodes`, but keeps the world transforms of the file's own nodes.
void convert_animations(const aiScene& scene, NodeTable& nodes, Rig& rig);

}  // namespace texkiln::interchange
