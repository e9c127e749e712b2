#pragma once

#include "kinetok/masks/tokenizer.h"

namespace kinetok::masks {

/// Replaces a new model's weights by ones that train faster. The network starts close to a linear one that blurs on
/// the way down and interpolates on the way up. It draws from LibTorch's generator.
void draw_first_weights(MaskTokenizerImpl& model);

}  // namespace kinetok::masks
