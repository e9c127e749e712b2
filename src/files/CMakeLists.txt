set(system posix)
if(WIN32)
  set(system windows)
endif()
kinetok_module(files
  SOURCES file.cpp model_paths.cpp output_guard.cpp system_${system}.cpp
  USES base
  LIBRARIES ${CMAKE_DL_LIBS})
# windows.h defines macros that other files must not see.
set_source_files_properties(system_windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
