add_library(kinetok_commands STATIC commands.cpp model_commands.cpp program.cpp)
kinetok_configure(kinetok_commands)
target_compile_definitions(kinetok_commands PRIVATE KINETOK_VERSION="${PROJECT_VERSION}")
target_link_libraries(kinetok_commands PUBLIC kinetok::report PRIVATE CLI11::CLI11)

add_executable(kinetok main.cpp)
kinetok_configure(kinetok)
target_link_libraries(kinetok PRIVATE kinetok_commands)

if(KINETOK_TORCH)
  add_executable(kinetok-torch torch_main.cpp)
  kinetok_configure(kinetok-torch)
  target_link_libraries(kinetok-torch PRIVATE kinetok_commands kinetok::train CLI11::CLI11)
endif()
