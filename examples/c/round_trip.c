/* Streams a walk on an engine's rig through the shipped model, prints its tokens, and measures what comes back. */
#include <kinetok/kinetok.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kJoints = 17, kLevels = 6, kFps = 60, kPoses = 120 };
enum { kLeftArm = 4, kRightArm = 7, kLeftThigh = 11, kRightThigh = 14 };

static const char* const kNames[kJoints] = {
    "Hips",      "Spine", "Chest",     "Neck",    "LeftArm",  "LeftForeArm", "LeftHand", "RightArm", "RightForeArm",
    "RightHand", "Head",  "LeftUpLeg", "LeftLeg", "LeftFoot", "RightUpLeg",  "RightLeg", "RightFoot"};
static const int32_t kParents[kJoints] = {-1, 0, 1, 2, 2, 4, 5, 2, 7, 8, 3, 0, 11, 12, 0, 14, 15};
/* A T-pose in millimetres, with y up, that faces +z. */
static const float kPlaces[kJoints][2] = {
    {0, 950},     {0, 1080}, {0, 1280}, {0, 1480}, {180, 1420}, {460, 1420}, {720, 1420}, {-180, 1420}, {-460, 1420},
    {-720, 1420}, {0, 1580}, {90, 900}, {90, 490}, {90, 80},    {-90, 900},  {-90, 490},  {-90, 80}};

static void check(kinetok_status status) {
  if (status == KINETOK_OK) return;
  fprintf(stderr, "kinetok: %s\n", kinetok_last_error());
  exit(EXIT_FAILURE);
}

static void turn(float quaternion[4], int axis, double radians) {
  memset(quaternion, 0, 4 * sizeof(float));
  quaternion[axis] = (float)sin(radians / 2);
  quaternion[3] = (float)cos(radians / 2);
}

/* In an engine, these come from the animation system. */
static void pose_at(size_t frame, float rotations[kJoints][4], float root[3]) {
  const double seconds = (double)frame / kFps;
  const double swing = 0.3 * sin(5 * seconds);
  for (int joint = 0; joint < kJoints; ++joint) turn(rotations[joint], 0, 0);
  turn(rotations[kLeftArm], 2, -1.3);
  turn(rotations[kRightArm], 2, 1.3);
  turn(rotations[kLeftThigh], 0, swing);
  turn(rotations[kRightThigh], 0, -swing);
  root[0] = 0;
  root[1] = (float)(130 + 820 * cos(swing));
  root[2] = (float)(780 * seconds);
}

static size_t poses_back = 0;
static double summed_error = 0;

static void compare(kinetok_poses poses) {
  for (size_t frame = 0; frame < poses.frames && poses_back < kPoses; ++frame) {
    float rotations[kJoints][4];
    float root[3];
    const float* found = poses.root_positions + 3 * frame;
    pose_at(poses_back++, rotations, root);
    summed_error += hypot(hypot(found[0] - root[0], found[1] - root[1]), found[2] - root[2]);
  }
}

/* Tokens would go to a language model or over a network. Here they go straight to the decoder. */
static void send(kinetok_tokens tokens, kinetok_decoder* decoder) {
  kinetok_poses poses;
  if (tokens.steps == 0) return;
  for (size_t i = 0; i < tokens.steps * kLevels; ++i) printf("%5d%s", tokens.ids[i], (i + 1) % kLevels ? "" : "\n");
  check(kinetok_decoder_push(decoder, tokens.ids, tokens.steps, &poses));
  compare(poses);
}

int main(void) {
  float bind_pose[kJoints][7] = {{0}};
  for (int joint = 0; joint < kJoints; ++joint) {
    memcpy(bind_pose[joint], kPlaces[joint], sizeof kPlaces[joint]);
    bind_pose[joint][6] = 1;
  }
  kinetok_model* model = NULL;
  kinetok_rig* rig = NULL;
  kinetok_encoder* encoder = NULL;
  kinetok_decoder* decoder = NULL;
  check(kinetok_model_open(NULL, &model));
  check(kinetok_rig_create(kJoints, kNames, kParents, &bind_pose[0][0], NULL, &rig));
  check(kinetok_encoder_create(model, rig, kLevels, kFps, &encoder));
  check(kinetok_decoder_create(model, rig, kLevels, kFps, &decoder));
  kinetok_rig_free(rig);
  kinetok_model_free(model);

  kinetok_tokens tokens;
  kinetok_poses poses;
  for (size_t frame = 0; frame < kPoses; ++frame) {
    float rotations[kJoints][4];
    float root[3];
    pose_at(frame, rotations, root);
    check(kinetok_encoder_push(encoder, &rotations[0][0], root, &tokens));
    send(tokens, decoder);
  }
  check(kinetok_encoder_flush(encoder, &tokens));
  send(tokens, decoder);
  check(kinetok_decoder_flush(decoder, &poses));
  compare(poses);
  printf("%d poses came back, with the pelvis %.0f mm off on average\n", (int)poses_back, summed_error / kPoses);

  kinetok_encoder_free(encoder);
  kinetok_decoder_free(decoder);
  return EXIT_SUCCESS;
}
