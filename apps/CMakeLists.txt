add_library(kinetok_commands STATIC
  commands.cpp convert_command.cpp model_commands.cpp program.cpp sample_commands.cpp splat_commands.cpp)
set_target_properties(kinetok_commands PROPERTIES UNITY_BUILD ON)
kinetok_configure(kinetok_commands)
target_compile_definitions(kinetok_commands PRIVATE
  KINETOK_VERSION="${PROJECT_VERSION}" KINETOK_LIBTORCH="${kinetok_libtorch}")
target_link_libraries(kinetok_commands
  PUBLIC kinetok_report kinetok_scene_files kinetok_model_task PRIVATE CLI11::CLI11)

add_executable(kinetok main.cpp)
kinetok_configure(kinetok)
target_link_libraries(kinetok PRIVATE kinetok_commands)

if(KINETOK_TORCH)
  kinetok_module(bench TORCH
    SOURCES bench.cpp bench_preset.cpp bench_quantizer.cpp
    USES runtime clips_task)
  target_link_libraries(kinetok_bench PUBLIC kinetok_tasks)

  add_executable(kinetok-torch camera_commands.cpp demo.cpp torch_main.cpp)
  set_target_properties(kinetok-torch PROPERTIES UNITY_BUILD ON)
  kinetok_configure(kinetok-torch)
  target_link_libraries(kinetok-torch PRIVATE kinetok_commands kinetok_bench kinetok_tasks CLI11::CLI11)
endif()

if(MINGW)
  target_link_options(kinetok PRIVATE -municode)
endif()
