#include "motion/mirror.h"

#include "clips/features/skeleton_features.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

TEST(Mirror, ReflectsEveryJointOntoItsTwin) {
  const Clip clip = made_clip(Activity::kTurn, 3, 40);
  const auto representation = fit_skeleton({clip, made_clip(Activity::kWave, 4, 40)});
  const FrameMirror mirror = representation.features->mirror();
  ASSERT_TRUE(mirror);
  const Extracted extracted = representation.features->extract(clip);
  Array<float> mirrored = extracted.frames;
  for (int64_t t = 0; t < mirrored.rows(); ++t) mirror(extracted.frames.row(t), mirrored.row(t));
  const auto positions = [&](const Array<float>& frames) {
    const RootPath path = integrate(representation.features->root_steps(frames), {});
    return world_positions(*representation.layout_if<PoseLayout>(),
                           representation.features->restore(frames, extracted.framing, path))
        .values;
  };
  const Array<float> a = positions(extracted.frames);
  const Array<float> b = positions(mirrored);
  for (size_t j = 0; j < clip.skeleton().size(); ++j) {
    std::string name = clip.skeleton()[j].name;
    if (name.starts_with("Left")) {
      name.replace(0, 4, "Right");
    } else if (name.starts_with("Right")) {
      name.replace(0, 5, "Left");
    }
    const auto twin = std::ranges::find(clip.skeleton(), name, &Joint::name) - clip.skeleton().begin();
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(b.row(39)[3 * twin + axis], a.row(39)[3 * j + axis] * (axis == 0 ? -1 : 1), 0.02) << name;
    }
  }
}

TEST(Mirror, ALopsidedRigHasNone) {
  Clip clip = made_clip(Activity::kWalk, 3, 40);
  for (Joint& joint : clip.skeleton()) {
    if (joint.name.starts_with("Left")) joint.offset[1] *= 2;
  }
  EXPECT_FALSE(fit_skeleton({clip}).features->mirror());
}

}  // namespace
}  // namespace kinetok::test
