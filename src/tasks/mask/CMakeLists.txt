# The work on pixels and files. It needs no LibTorch, and so is fully optimised and quick to compile.
if(TARGET kinetok_png)
  kinetok_module(mask_files
    SOURCES grid.cpp instance_map.cpp mask_files.cpp paste.cpp records.cpp warp.cpp
    USES base parsers png corpus)
endif()
kinetok_module(mask_page
  SOURCES page.cpp summary.cpp
  USES base parsers report)

if(KINETOK_TORCH)
  # What kinetok::nn offers.
  kinetok_module(mask_model TORCH
    SOURCES batches.cpp first_weights.cpp strings.cpp tokenizer.cpp weights.cpp
    USES base parsers graph nn mask_files)

  kinetok_module(mask_task TORCH
    SOURCES data.cpp decode.cpp encode.cpp evaluate.cpp export.cpp job.cpp task.cpp
    USES base report config networks train mask_files mask_page mask_model)
endif()
