// Cube map face selection: table 8.19 of the OpenGL 4.6 specification. Highway includes this once per target.
#if defined(TEXKILN_TEXTURE_CUBE_FACE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_TEXTURE_CUBE_FACE_INL_H
#undef TEXKILN_TEXTURE_CUBE_FACE_INL_H
#else
#define TEXKILN_TEXTURE_CUBE_FACE_INL_H
#endif

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// One face per lane.
class CubeFace {
 public:
  CubeFace() = default;

  /// Ties go to z and then to y, as Vulkan recommends.
  HWY_INLINE explicit CubeFace(const Floats3& direction) {
    const Floats x = hn::Abs(direction.x), y = hn::Abs(direction.y), z = hn::Abs(direction.z);
    is_z_ = hn::And(z >= x, z >= y);
    is_y_ = hn::AndNot(is_z_, y >= x);
    const Floats major = select_by_axis(direction.x, direction.y, direction.z);
    major_sign_ = hn::IfThenElse(major < splat(0), splat(-1), splat(1));
    s_sign_ = select_by_axis(splat(0) - major_sign_, splat(1), major_sign_);
    t_sign_ = hn::IfThenElse(is_y_, major_sign_, splat(-1));
  }

  /// Returns 0 to 5, for +x, -x, +y, -y, +z and -z.
  HWY_INLINE Ints get_index() const {
    return to_ints(select_by_axis(splat(0.5F), splat(2.5F), splat(4.5F)) - splat(0.5F) * major_sign_);
  }

  /// Returns s, t and the major axis.
  HWY_INLINE Floats3 to_face_space(const Floats3& v) const {
    return {select_by_axis(v.z, v.x, v.x) * s_sign_, hn::IfThenElse(is_y_, v.z, v.y) * t_sign_,
            select_by_axis(v.x, v.y, v.z) * major_sign_};
  }

  HWY_INLINE Floats3 to_direction(const Floats3& local) const {
    const Floats s = local.x * s_sign_, t = local.y * t_sign_, major = local.z * major_sign_;
    return {select_by_axis(major, s, s), hn::IfThenElse(is_y_, major, t), select_by_axis(s, t, major)};
  }

 private:
  HWY_INLINE Floats select_by_axis(Floats x, Floats y, Floats z) const {
    return hn::IfThenElse(is_z_, z, hn::IfThenElse(is_y_, y, x));
  }

  hn::Mask<FloatTag> is_y_, is_z_;
  Floats s_sign_, t_sign_, major_sign_;
};

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
