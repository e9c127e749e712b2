#pragma once

#include "train/config_keys.h"

namespace kinetok::train {

/// The keys that only the training of a mask tokenizer reads. The widths are PaliGemma's.
struct MaskConfig {
  std::vector<int64_t> encoder_widths{16, 32, 64, 128};
  std::vector<int64_t> decoder_widths{128, 128, 64, 32, 16};
  int64_t block_width = 128;
  double mirror = 0.5;
  double turn = 0.5;
  double shear = 0.3;

  void add_keys(KeyList& list) {
    const Allowed channels{1, 4096};
    list.kind = KeyKind::kModel;
    list.add("mask_encoder", encoder_widths, "masks: channels at 32, 16, 8 and 4 pixels a side", channels);
    list.add("mask_decoder", decoder_widths, "masks: channels at 4, 8, 16, 32 and 64 pixels a side", channels);
    list.add("mask_block_width", block_width, "masks: channels inside the residual blocks", channels);
    list.kind = KeyKind::kTraining;
    list.add("mask_mirror", mirror, "masks: the share that is mirrored left to right", {0, 1});
    list.add("mask_turn", turn, "masks: the share that is turned or flipped in any way", {0, 1});
    list.add("mask_shear", shear, "masks: the most random shear along each axis", {0, 0.9});
  }
};

}  // namespace kinetok::train
