set(kinetok_include_folders ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)

# Settings that every target of ours shares.
function(kinetok_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE KINETOK_BUILDING)
  # Contraction would let the compiler choose where to fuse, and tokens would differ between builds.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-math-errno $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${KINETOK_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns inside its own std::string when a literal is added to one.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)
  if(KINETOK_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endif()
endfunction()

# For code that only hands work to other code. It compiles much faster so, and runs no slower.
function(kinetok_optimize_lightly)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
  endforeach()
endfunction()

# kinetok_module(<name> [TORCH] [SOURCES <file>...] [USES <module>...] [LIBRARIES <private target>...])
#
# Makes kinetok_<name>, by default from every .cpp file in and below its folder. A module can use only modules that are
# already defined, so dependencies run one way, and one without TORCH cannot use one with it.
function(kinetok_module name)
  cmake_parse_arguments(ARG "TORCH" "" "SOURCES;USES;LIBRARIES" ${ARGN})
  set(target kinetok_${name})
  if(NOT ARG_SOURCES)
    file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(${target} STATIC ${ARG_SOURCES})
  kinetok_configure(${target})
  # Most of a file's compile time goes on the headers that all of them include.
  if(NOT name STREQUAL "kernels")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC ${kinetok_include_folders})
  target_link_libraries(${target} PRIVATE ${ARG_LIBRARIES})
  foreach(used ${ARG_USES})
    get_target_property(used_needs_torch kinetok_${used} KINETOK_NEEDS_TORCH)
    if(used_needs_torch AND NOT ARG_TORCH)
      message(FATAL_ERROR "module ${name} must stay free of LibTorch, but uses ${used}")
    endif()
    target_link_libraries(${target} PUBLIC kinetok_${used})
  endforeach()
  if(ARG_TORCH)
    set_target_properties(${target} PROPERTIES KINETOK_NEEDS_TORCH ON)
    kinetok_use_torch(${target})
  endif()
endfunction()
