// Verifies frames of an ordinary OpenGL program: right ones must pass, and ones with a planted fault must fail.
#include <cmath>

#include "base/text.h"
#include "shading/conformance/gl_engine.h"
#include "support/files.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/check.h"
#include "texkiln/model_file.h"

namespace texkiln::test {
namespace {

/// Returns rolling terrain, with silhouettes and footprints from round to very long.
std::string make_terrain_obj() {
  constexpr int kSide = 12;
  std::string text = "mtllib terrain.mtl\nusemtl ground\n";
  for (int k = 0; k < kSide * kSide; ++k) {
    const double u = k % kSide / (kSide - 1.0), v = std::floor(1.0 * k / kSide) / (kSide - 1);
    text += format_text("v {} {} {}\nvt {} {}\n", 4 * u - 2, 0.25 * std::sin(7 * u) * std::cos(9 * v), 2 - 4 * v, 3 * u,
                        3 * v);
  }
  for (int k = 1; k <= kSide * (kSide - 1); ++k) {
    if (k % kSide != 0) text += format_text("f {0}/{0} {1}/{1} {2}/{2} {3}/{3}\n", k, k + 1, k + kSide + 1, k + kSide);
  }
  return text;
}

Image make_noisy_texture() {
  Random random(1);
  return make_image({128, 128}, [&](int x, int y) {
    const auto get_value = [&](double phase) {
      return static_cast<std::uint8_t>(150 + 60 * std::sin(phase) + random.next_int(-40, 40));
    };
    return Rgba8{get_value(x * 0.196), get_value(y * 0.393), get_value((x + y) * 0.098), 255};
  });
}

class GlFrames : public testing::Test {
 protected:
  GlFrames() {
    directory_.write_file("terrain.mtl", "newmtl ground\nmap_Kd noise.png\n");
    set_texture(make_noisy_texture());
    job_.model = directory_.write_file("terrain.obj", make_terrain_obj());
    job_.image = directory_ / "frame.bin";
    job_.raw = parse_raw_layout("rgba8");
    job_.size = draw_.size = {96, 80};
    job_.flip_y = true;
    job_.view.emplace().view.camera = {
        .eye = Double3{0.7, 1.3, 2.9}, .look_at = Double3{0, -0.2, 0}, .near = 0.5, .far = 20};
  }

  static std::string make_shader(const std::string& color) {
    return "#version 330\nin vec3 position; in vec2 uv; uniform sampler2D image; out vec4 o;\n"
           "void main() { o = vec4(" +
           color + ", 1); }";
  }

  void set_texture(Image texture) {
    texture_ = std::move(texture);
    directory_.write_file("noise.png", encode_image(texture_, {}));
  }

  void set_sample_count(int count) { job_.settings.bake.samples = draw_.sample_count = count; }

  /// Renders the colour `actual`, and verifies the frame against `expected`; or against the built-in shading if that is
  /// empty. Returns "pass" or "fail", followed by the diagnoses and the inferred properties.
  std::string verify_frame(const std::string& actual, const std::string& expected) {
    const Scene scene = load_model(job_.model);
    draw_.clip_from_world =
        plan_view(scene, {.size = draw_.size, .camera = job_.view->view.camera}).camera.clip_from_world;
    draw_.fragment_shader = make_shader(actual);
    directory_.write_file("frame.bin", render_with_gl(scene.mesh, texture_, draw_));
    job_.settings.shader = {};
    if (!expected.empty()) {
      job_.settings.shader.path = directory_.write_file("expected.frag", make_shader(expected));
      job_.settings.shader.textures = {{"image", directory_ / "noise.png", draw_.has_srgb_texture}};
      if (draw_.has_srgb_target) job_.settings.shader.bindings.kinds = {{"o", MapKind::kColor}};
    }
    const CheckReport report = verify(job_);
    details_ = join_text(describe(report), "\n");
    const Verdict& verdict = report.cases.at(0).verdict;
    EXPECT_FALSE(report.passed() && verdict.unbounded > 20) << details_;
    std::string summary = report.passed() ? "pass" : "fail";
    for (const auto& list : {verdict.diagnoses, verdict.inferences}) {
      for (const Diagnosis& diagnosis : list) summary += " " + diagnosis.fault;
    }
    return summary;
  }
  std::string verify_frame(const std::string& color) { return verify_frame(color, color); }

  static constexpr const char* kTexture = "texture(image, uv).rgb";
  TempDirectory directory_;
  Image texture_;
  VerifyJob job_;
  GlEngineDraw draw_;
  std::string details_;
};

TEST_F(GlFrames, SystematicErrorsFailAndRightFramesPass) {
  const auto make_lambert = [](const char* pi) {
    return format_text("texture(image, uv).rgb * 3.0 * max(normalize(vec3(1, 3, 0) - position).y, 0.0) / {}", pi);
  };
  for (const bool is_srgb : {false, true}) {
    SCOPED_TRACE(is_srgb);
    draw_.has_srgb_texture = draw_.has_srgb_target = is_srgb;
    EXPECT_EQ(verify_frame(kTexture), "pass") << details_;
    EXPECT_EQ(verify_frame(make_lambert("3.14159")), "pass") << details_;
    EXPECT_EQ(verify_frame(make_lambert("3.0"), make_lambert("3.14159")), "fail gain") << details_;
    EXPECT_EQ(verify_frame("0.98 * texture(image, uv).rgb", kTexture), "fail gain") << details_;
    EXPECT_EQ(verify_frame("texture(image, uv, 0.5).rgb", kTexture), "fail mip-bias") << details_;
  }
  EXPECT_EQ(verify_frame(kTexture, ""), "pass") << details_;
  EXPECT_EQ(verify_frame("0.98 * texture(image, uv).rgb", ""), "fail gain") << details_;
  EXPECT_EQ(verify_frame("texture(image, uv, 0.5).rgb", ""), "fail mip-bias") << details_;
}

TEST_F(GlFrames, RoundingInCoarseMipLevelsIsNoBias) {
  for (const char* color :
       {"texture(image, 4.0 * uv).rgb", "texture(image, 4.0 * uv).rgb * uv.x / 3.0", "textureLod(image, uv, 5.0).rgb"})
    EXPECT_EQ(verify_frame(color), "pass") << details_;
}

TEST_F(GlFrames, GainOnCheckerTextureFails) {
  set_texture(make_image({128, 128}, [](int x, int y) {
    const auto value = static_cast<std::uint8_t>((x / 16 + y / 16) % 2 * 255);
    return Rgba8{value, value, value, 255};
  }));
  draw_.has_srgb_texture = draw_.has_srgb_target = false;
  EXPECT_EQ(verify_frame(kTexture), "pass") << details_;
  EXPECT_EQ(verify_frame("0.98 * texture(image, uv).rgb", kTexture), "fail gain") << details_;
  EXPECT_EQ(verify_frame("1.02 * texture(image, uv).rgb", kTexture), "fail gain") << details_;
}

TEST_F(GlFrames, GainOnUniformTextureFails) {
  set_texture(make_image({8, 8}, [](int /*x*/, int /*y*/) { return Rgba8{255, 255, 255, 255}; }));
  draw_.has_srgb_texture = draw_.has_srgb_target = false;
  EXPECT_EQ(verify_frame("0.985 * texture(image, uv).rgb", kTexture), "fail gain") << details_;
}

TEST_F(GlFrames, GainOnMinifiedMultisampledTextureFails) {
  set_sample_count(4);
  draw_.has_srgb_texture = draw_.has_srgb_target = false;
  job_.size = draw_.size = {48, 40};
  const std::string color = "texture(image, 0.5 * uv).rgb";
  EXPECT_EQ(verify_frame("0.98 * " + color, color), "fail gain multisampling") << details_;
}

TEST_F(GlFrames, MultisampledFramesPass) {
  set_sample_count(4);
  EXPECT_EQ(verify_frame(kTexture), "pass multisampling") << details_;
  EXPECT_EQ(verify_frame("vec3(fract(uv * 9.0), 0.5)"), "pass multisampling") << details_;
  draw_.has_srgb_texture = draw_.has_srgb_target = true;
  EXPECT_EQ(verify_frame(kTexture, ""), "pass multisampling") << details_;
  EXPECT_EQ(verify_frame("0.98 * texture(image, uv).rgb", ""), "fail gain multisampling") << details_;
  draw_.sample_count = 1;
  EXPECT_THAT(verify_frame(kTexture, ""), StartsWith("fail")) << details_;
}

TEST_F(GlFrames, AnisotropicFramesPass) {
  draw_.max_anisotropy = 16;
  EXPECT_EQ(verify_frame(kTexture), "pass anisotropy") << details_;
  draw_.has_srgb_texture = draw_.has_srgb_target = true;
  EXPECT_EQ(verify_frame(kTexture, ""), "pass anisotropy") << details_;
  EXPECT_THAT(verify_frame("texture(image, uv + 2.0 / 128.0).rgb", ""), StartsWith("fail")) << details_;
  job_.max_anisotropy = 1;
  EXPECT_EQ(verify_frame(kTexture, ""), "fail anisotropy") << details_;
}

TEST_F(GlFrames, WindowCoordinatesMayStartAtTheBottom) {
  const std::string gradient = "vec3(gl_FragCoord.xy / 100.0, 0)", slope = "0.5 + 3.0 * dFdy(position)";
  EXPECT_EQ(verify_frame(gradient), "pass") << details_;
  EXPECT_EQ(verify_frame(slope), "pass") << details_;
  EXPECT_THAT(verify_frame("0.5 + 2.0 * dFdy(position)", slope), StartsWith("fail")) << details_;
  // An engine that compensates for the flip passes too, unless the origin is given.
  const std::string compensated = "vec3(gl_FragCoord.x, 80.0 - gl_FragCoord.y, 0) / 100.0";
  EXPECT_EQ(verify_frame(compensated, gradient), "pass origin") << details_;
  job_.origin = Origin::kBottomLeft;
  EXPECT_EQ(verify_frame(compensated, gradient), "fail origin") << details_;
}

}  // namespace
}  // namespace texkiln::test
