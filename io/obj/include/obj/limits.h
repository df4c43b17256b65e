// Limits of OBJ and MTL input, in addition to the scene limits in texkiln/limits.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace texkiln::obj {

inline constexpr std::uintmax_t kMaxObjBytes = std::uintmax_t{16} << 30;
inline constexpr std::uintmax_t kMaxMtlBytes = std::uintmax_t{64} << 20;
inline constexpr std::size_t kMaxMtlFiles = 1 << 12;
inline constexpr std::size_t kMaxMaterials = 1 << 20;
/// Applies to file paths and to object, group and material names.
inline constexpr std::size_t kMaxNameBytes = 1 << 12;

inline constexpr std::size_t kMaxPolygonCorners = 1 << 20;
/// Bounds the search steps of ear clipping.
inline constexpr std::int64_t kMaxStepsPerCorner = 1 << 10;

}  // namespace texkiln::obj
