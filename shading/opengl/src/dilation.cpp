#include "dilation.h"

#include <array>

#include "embedded_shaders.h"

namespace texkiln::gl {

Dilation::Dilation(Workspace& workspace, int pass_count, bool wrap, const Compute& compute)
    : workspace_(workspace), rings_(workspace, pass_count, wrap) {
  const TextureFormat format = get_uint_format({1, Depth::kFloat});
  const std::array images = {&workspace.get_image(Workspace::kPing, format),
                             &workspace.get_image(Workspace::kPong, format)};
  const Framebuffer seed_target({{images[0]}, {images[1]}});
  seed_target.clear_colors();
  workspace.programs.use_program(DilationRings::make_program({"#define SEED", source::dilate_frag}))
      .bind_texture("coverage", 0, workspace.get_coverage_buffer().get_handle());
  rings_.draw_rings(0, 0);

  // Both images now have the covered texels, so the passes skip them.
  const std::array targets = {Framebuffer({{images[0]}}, &workspace.get_coverage_buffer()),
                              Framebuffer({{images[1]}}, &workspace.get_coverage_buffer())};
  const CoverageTest empty_test = CoverageTest::pass_empty();
  const Program& propagate =
      workspace.programs.use_program(DilationRings::make_program({"#define PROPAGATE", source::dilate_frag}));
  propagate.set_uniform("max_texel", workspace.get_size().width - 1, workspace.get_size().height - 1);
  propagate.set_uniform("wrap", wrap);
  source_texels_ = images[0];
  for (int pass = 1; pass <= pass_count; ++pass) {
    // Ring d is full after (d + 1) * kBlockSize - 1 passes, and in both images after one more.
    const int first_ring = (pass - 1) / kBlockSize;
    if (first_ring >= rings_.get_ring_count()) break;
    compute.throw_if_cancelled();
    propagate.bind_texture("sources", 0, source_texels_->get_handle());
    targets[pass % 2].bind_framebuffer();
    rings_.draw_rings(first_ring, rings_.get_last_ring(pass));
    source_texels_ = images[pass % 2];
  }
}

const Texture& Dilation::dilate_image(const Texture& image) const {
  const Texture& dilated = workspace_.get_image(Workspace::kDilated, image.get_format());
  const Framebuffer target({{&dilated}});
  target.copy_from(image);
  const Program& copy_program = workspace_.programs.use_program(DilationRings::make_program({source::dilate_frag}));
  copy_program.bind_texture("sources", 0, source_texels_->get_handle());
  copy_program.bind_texture("image", 1, image.get_handle());
  rings_.draw_rings(0, rings_.get_ring_count());
  return dilated;
}

}  // namespace texkiln::gl
