#pragma once

#include "graph/jumps.h"
#include "runtime/quantizer.h"

/// Finds and applies the jumps of `JumpCodes`. A `step` is [stride, features].
namespace kinetok {

/// Subtracts a step's jumps from it, and appends a pair of tokens for each to `ids`, in the order of their frames.
/// The step is normalised, unless `scale` gives each feature's unit, as for training windows, which get no offsets.
void take_jumps(const JumpCodes& jumps, std::span<float> step, std::vector<int32_t>& ids,
                std::span<const float> scale = {});

/// Adds `sign` times the jumps that open a step's tokens, `ids`, to the step.
void add_jumps(const JumpCodes& jumps, std::span<const int32_t> ids, std::span<float> step, float sign = 1,
               std::span<const float> scale = {});

/// Decodes the levels that follow the jumps in `tokens`, [steps, columns], to `latents`, [steps, width].
void latents_after_jumps(const JumpCodes& jumps, const Quantizer& quantizer, std::span<const int32_t> tokens,
                         int64_t columns, float* latents);

}  // namespace kinetok
