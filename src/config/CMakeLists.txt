file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(file ${preset_files})
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  string(APPEND presets "    {\"${name}\", R\"json(${text})json\"},\n")
endforeach()
configure_file(presets.h.in generated/config/presets.h @ONLY)

kinetok_module(config
  SOURCES config.cpp values.cpp
  USES base)
target_include_directories(kinetok_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
kinetok_optimize_lightly(kinetok_config)
