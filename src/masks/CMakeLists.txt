# The work on pixels. It needs no LibTorch, and so is fully optimised and quick to compile.
kinetok_module(masks_support
  SOURCES grid.cpp instance_map.cpp mask_files.cpp paste.cpp records.cpp warp.cpp
  USES base formats clips)

kinetok_module(masks TORCH
  SOURCES batches.cpp first_weights.cpp strings.cpp tokenizer.cpp weights.cpp
  USES base formats runtime nn masks_support)
