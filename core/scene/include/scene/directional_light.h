// The constant of directional lightmaps that the baker and every shader share. docs/engines.md has the formula.
#pragma once

namespace texkiln {

/// The lower limit of the direction's component along the vertex normal, by which relighting divides.
inline constexpr float kMinDirectionCosine = 0.04F;

}  // namespace texkiln
