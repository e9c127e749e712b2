file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(file ${preset_files})
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  string(APPEND presets "    {\"${name}\", R\"json(${text})json\"},\n")
endforeach()
configure_file(presets.h.in generated/train/presets.h @ONLY)

# The part that needs no LibTorch. It compiles faster so, and spdlog never meets the copy of fmt that LibTorch ships.
kinetok_module(train_support
  SOURCES config.cpp config_values.cpp event_log.cpp lift_corpus.cpp lift_file.cpp run_folder.cpp run_log.cpp
    run_report.cpp training_watch.cpp
  USES base formats clips runtime codec report scene_files
  LIBRARIES spdlog::spdlog indicators::indicators)
target_include_directories(kinetok_train_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

kinetok_module(train TORCH
  SOURCES
    architecture.cpp bench.cpp bench_quantizer.cpp checkpoint.cpp codec_data.cpp codec_task.cpp demo.cpp device.cpp
    feature_statistics.cpp frame_loss.cpp linear_fit.cpp optimizer.cpp run.cpp stack_builder.cpp stepper.cpp
    strided.cpp tensors.cpp torch_engine.cpp trainer.cpp window_source.cpp
    lift_errors.cpp lift_model.cpp lift_task.cpp lift_tools.cpp lift_whitening.cpp
    mask_commands.cpp mask_data.cpp mask_task.cpp
  USES base runtime codec report dist nn scene masks data train_support lift_files mask_files)
