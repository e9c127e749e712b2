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
    list.add("mask_encoder", encoder_widths, "the encoder's channels at 32, 16, 8 and 4 pixels a side", channels);
    list.add("mask_decoder", decoder_widths, "the decoder's channels at 4, 8, 16, 32 and 64 pixels a side", channels);
    list.add("mask_block_width", block_width, "channels inside the residual blocks", channels);
    list.kind = KeyKind::kTraining;
    list.add("mask_mirror", warp.mirror, "the share of masks that are mirrored left to right", {0, 1});
    list.add("mask_turn", warp.turn, "the share of masks that are turned or flipped in any way", {0, 1});
    list.add("mask_cut", warp.cut, "the share of masks that are cut off at one side", {0, 1});
    list.add("mask_shear", warp.shear, "half of the masks are sheared, by at most this along each axis", {0, 0.9});
    list.add("mask_bend", warp.bend, "the most by which one end of a mask's axis is stretched", {0, 0.9});
  }
};

}  // namespace kinetok::masks
