#pragma once

#include "config/keys.h"
#include "tasks/mask/warp.h"

namespace kinetok::masks {

/// The keys that only the training of a mask tokenizer reads. The widths are PaliGemma's.
struct MaskOptions {
  static constexpr const char* kTopic = "Masks";

  std::vector<int64_t> encoder_widths{16, 32, 64, 128};
  std::vector<int64_t> decoder_widths{128, 128, 64, 32, 16};
  int64_t block_width = 128;
  WarpOptions warp{.mirror = 0.5, .turn = 0.15, .shear = 0.4, .bend = 0.5, .cut = 0.2};

  void declare(KeyList& list) {
    const Allowed channels{1, 4096};
    list.kind = KeyKind::kModel;
    list.add("mask_encoder", encoder_widths, "channels at 32, 16, 8 and 4 pixels a side", channels);
    list.add("mask_decoder", decoder_widths, "channels at 4, 8, 16, 32 and 64 pixels a side", channels);
    list.add("mask_block_width", block_width, "channels inside the residual blocks", channels);
    list.kind = KeyKind::kTraining;
    list.add("mask_mirror", warp.mirror, "the share that is mirrored left to right", {0, 1});
    list.add("mask_turn", warp.turn, "the share that is turned or flipped in any way", {0, 1});
    list.add("mask_cut", warp.cut, "the share that is cut off at one side", {0, 1});
    list.add("mask_shear", warp.shear, "the most shear along each axis, for half of them", {0, 0.9});
    list.add("mask_bend", warp.bend, "the most by which one end of an axis is stretched", {0, 0.9});
  }
};

}  // namespace kinetok::masks
