/* kinetok for engines and for other languages: live poses of a humanoid rig to tokens, and back. C99.
 *
 * A function that can fail returns a status, and `kinetok_last_error` then says why. No exception leaves the library.
 * A model and a rig never change, so threads may share them. An encoder or a decoder serves one thread at a time, and
 * keeps what it needs of its model and rig, which may be freed before it. The `free` functions accept NULL.
 *
 * Coordinates are right-handed, in any unit and with any axis up. A quaternion is x, y, z, w. Text is UTF-8. */
#ifndef KINETOK_KINETOK_H
#define KINETOK_KINETOK_H

/* NOLINTBEGIN: the linter's advice is for C++ */
#include <stddef.h>
#include <stdint.h>

/* The library's own build defines this. A program that uses the library needs nothing. */
#ifdef KINETOK_BUILDING
#include "kinetok/export.h"
#define KINETOK_API KINETOK_EXPORT
#else
#define KINETOK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kinetok_status {
  KINETOK_OK = 0,
  KINETOK_BAD_INPUT = 1, /* a model, rig, pose or token cannot be used */
  KINETOK_BAD_USAGE = 2, /* a NULL pointer, or a setting that is out of range */
  KINETOK_OUT_OF_MEMORY = 3,
  KINETOK_INTERNAL_ERROR = 4
} kinetok_status;

/* The cause of this thread's last failure. It is valid until the thread's next failure. */
KINETOK_API const char* kinetok_last_error(void);

/* ---- Models ---- */

typedef struct kinetok_model kinetok_model;

typedef struct kinetok_model_info {
  int32_t levels;          /* the most tokens in a step; any first ones decode by themselves */
  const int64_t* codes;    /* [levels]: a level's tokens lie in [0, codes). Valid as long as the model */
  double steps_per_second; /* of tokens */
  double fps;              /* the model's own rate of poses */
  double latency_seconds;  /* from pushing a pose into an encoder until a decoder gives it back */
  uint64_t hash;           /* tokens decode only with a model of the same hash */
} kinetok_model_info;

/* `source` is NULL or "humanoid" for the shipped model, "humanoid_hands", or the path of a humanoid's model or run.
 * This is the only function that reads files, and the library kinetok_core lacks it. */
KINETOK_API kinetok_status kinetok_model_open(const char* source, kinetok_model** model);
/* From the contents of a model file, which are not needed afterwards. */
KINETOK_API kinetok_status kinetok_model_from_bytes(const void* bytes, size_t size, kinetok_model** model);
KINETOK_API kinetok_status kinetok_model_get_info(const kinetok_model* model, kinetok_model_info* info);
KINETOK_API void kinetok_model_free(kinetok_model* model);

/* ---- Rigs ---- */

typedef struct kinetok_rig kinetok_rig;

/* Matches a rig's joints to those of the standard body.
 *   names      [joints]
 *   parents    [joints]: -1 for none. A parent comes before its children.
 *   bind_pose  [joints, 7]: each joint's position and quaternion in the world, standing in a T or an A on a floor at 0
 *   joint_map  NULL, or JSON that corrects the match, such as {"left_wrist": "LeftHand"} */
KINETOK_API kinetok_status kinetok_rig_create(int32_t joints, const char* const* names, const int32_t* parents,
                                              const float* bind_pose, const char* joint_map, kinetok_rig** rig);
/* The index of the pelvis, whose position in the world is a pose's root position. -1 for NULL. */
KINETOK_API int32_t kinetok_rig_pelvis(const kinetok_rig* rig);
KINETOK_API void kinetok_rig_free(kinetok_rig* rig);

/* ---- Poses to tokens ---- */

typedef struct kinetok_encoder kinetok_encoder;

/* The tokens of the steps that a call completed. They are valid until the encoder's next call. */
typedef struct kinetok_tokens {
  size_t steps;
  const int32_t* ids; /* [steps, levels] */
} kinetok_tokens;

/* `levels` is the tokens in a step, and `fps` the poses a second. 0 means the model's. */
KINETOK_API kinetok_status kinetok_encoder_create(const kinetok_model* model, const kinetok_rig* rig, int32_t levels,
                                                  double fps, kinetok_encoder** encoder);
/* Takes one pose: `rotations`, [joints, 4], each relative to its parent, and `root_position`, [3]. A pose that is
 * refused leaves the encoder as it was. */
KINETOK_API kinetok_status kinetok_encoder_push(kinetok_encoder* encoder, const float* rotations,
                                                const float* root_position, kinetok_tokens* tokens);
/* Ends the clip, and gives its last steps. The next pose starts a new clip, as it must after a teleport. */
KINETOK_API kinetok_status kinetok_encoder_flush(kinetok_encoder* encoder, kinetok_tokens* tokens);
KINETOK_API void kinetok_encoder_free(kinetok_encoder* encoder);

/* ---- Tokens to poses ---- */

typedef struct kinetok_decoder kinetok_decoder;

/* The poses that a call completed. They are valid until the decoder's next call. A clip starts at the origin. */
typedef struct kinetok_poses {
  size_t frames;
  const float* rotations;      /* [frames, joints, 4], relative to parents */
  const float* root_positions; /* [frames, 3] */
  /* [frames, joints, 3], relative to parents. Only a rig whose limbs do not all hang on their usual joints, as with IK
   * feet, needs these in place of the root's position. */
  const float* translations;
} kinetok_poses;

KINETOK_API kinetok_status kinetok_decoder_create(const kinetok_model* model, const kinetok_rig* rig, int32_t levels,
                                                  double fps, kinetok_decoder** decoder);
/* Takes `ids`, [steps, levels]. Steps that are refused leave the decoder as it was. */
KINETOK_API kinetok_status kinetok_decoder_push(kinetok_decoder* decoder, const int32_t* ids, size_t steps,
                                                kinetok_poses* poses);
/* Ends the clip, and gives its last poses. The next step starts a new clip. */
KINETOK_API kinetok_status kinetok_decoder_flush(kinetok_decoder* decoder, kinetok_poses* poses);
KINETOK_API void kinetok_decoder_free(kinetok_decoder* decoder);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
