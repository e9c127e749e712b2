# The part that needs no LibTorch: `kinetok splat` starts at once with it, and its parsers can be fuzzed.
kinetok_module(scene_files
  SOURCES
    camera_file.cpp keypoint_file.cpp lift_data.cpp nerf_file.cpp splat_file.cpp symmetry.cpp view_cameras.cpp
  USES base formats motion clips)
kinetok_optimize_lightly(kinetok_scene_files)

if(KINETOK_TORCH)
  kinetok_module(scene TORCH
    SOURCES camera_tools.cpp cameras.cpp film_clips.cpp filming.cpp quaternions.cpp
    USES base formats motion clips scene_files)
endif()
