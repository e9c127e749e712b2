# The libraries that other projects link. They are shared, so that their own dependencies stay behind them, and they
# export what the public headers mark with KINETOK_EXPORT.
include(GenerateExportHeader)

# kinetok_library(<name> <file name> <module>...) makes kinetok::<name> from all the objects of these modules.
function(kinetok_library name file)
  set(target kinetok_lib_${name})
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_OBJECTS:kinetok_\\1>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(kinetok::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} EXPORT_NAME ${name} LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib DEFINE_SYMBOL KINETOK_BUILDING
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${kinetok_include_folders}>")
  if(LINUX)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL $<$<NOT:$<BOOL:${KINETOK_SANITIZE}>>:LINKER:--no-undefined>)
    # A linker with a sysroot, such as conda's, cannot follow the library's search path to its dependencies.
    target_link_options(${target} INTERFACE LINKER:--allow-shlib-undefined)
  endif()
  set_property(GLOBAL APPEND PROPERTY kinetok_libraries ${target})
endfunction()

function(kinetok_add_core_library)
  kinetok_library(core kinetok_core ${kinetok_core_modules})
  target_link_libraries(kinetok_lib_core PRIVATE hwy::hwy Threads::Threads)
  generate_export_header(kinetok_lib_core BASE_NAME kinetok EXPORT_FILE_NAME ${PROJECT_BINARY_DIR}/include/kinetok/export.h)
endfunction()

function(kinetok_add_runtime_library)
  kinetok_library(runtime kinetok ${kinetok_core_modules} ${kinetok_file_modules})
  target_link_libraries(kinetok_lib_runtime PRIVATE
    hwy::hwy libzip::zip meshoptimizer::meshoptimizer tinyxml2::tinyxml2 kinetok_ufbx Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

function(kinetok_add_nn_library)
  kinetok_library(nn kinetok_nn dist nn scene_files scene mask_files mask_model data)
  # It has its own copy of the private code that it calls.
  target_link_libraries(kinetok_lib_nn
    PUBLIC kinetok_lib_runtime torch
    PRIVATE kinetok_corpus kinetok_png kinetok_runtime $<TARGET_NAME_IF_EXISTS:kinetok_cuda_kernels> Threads::Threads)
endfunction()
