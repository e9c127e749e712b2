# Makes the target `torch`, and `torch_cuda` too if CUDA is in use. Point CMAKE_PREFIX_PATH at LibTorch.
if(SKBUILD)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import os, torch.utils; print(os.path.realpath(torch.utils.cmake_prefix_path), end='')"
    OUTPUT_VARIABLE torch_packages COMMAND_ERROR_IS_FATAL ANY)
  set(KINETOK_TORCH_DIR ${torch_packages}/../.. CACHE PATH "LibTorch's folder" FORCE)
endif()
find_path(KINETOK_TORCH_DIR share/cmake/Torch/TorchConfig.cmake
  HINTS ${Torch_DIR}/../../.. ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH PATH_SUFFIXES . ../..)
if(NOT KINETOK_TORCH_DIR)
  message(FATAL_ERROR "LibTorch was not found. Add its folder to CMAKE_PREFIX_PATH, let scripts/run.sh install it, "
                      "or build without training: -DKINETOK_TORCH=OFF")
endif()
# The first search can spell it with dots, and a later spelling without them would rebuild everything.
get_filename_component(KINETOK_TORCH_DIR ${KINETOK_TORCH_DIR} ABSOLUTE)
include(${KINETOK_TORCH_DIR}/share/cmake/Torch/TorchConfigVersion.cmake)
if(PACKAGE_VERSION VERSION_LESS 2.10)
  message(FATAL_ERROR "kinetok needs LibTorch 2.10 or newer; found ${PACKAGE_VERSION} in ${KINETOK_TORCH_DIR}")
endif()

set(kinetok_torch_version ${PACKAGE_VERSION})

if(KINETOK_CUDA AND EXISTS ${KINETOK_TORCH_DIR}/lib/libtorch_cuda.so)
  find_package(CUDAToolkit QUIET)
  if(NOT CUDAToolkit_FOUND)
    message(WARNING "LibTorch has CUDA, but the CUDA toolkit was not found; building for the CPU only")
  endif()
endif()

if(EXISTS ${KINETOK_TORCH_DIR}/lib/libtorch_cuda.so AND NOT (KINETOK_CUDA AND CUDAToolkit_FOUND) AND NOT TARGET torch)
  # pip's torch is a CUDA build, whose CMake package insists on the toolkit. Its CPU half works without.
  set(TORCH_INCLUDE_DIRS ${KINETOK_TORCH_DIR}/include ${KINETOK_TORCH_DIR}/include/torch/csrc/api/include)
  add_library(torch INTERFACE IMPORTED GLOBAL)
  target_include_directories(torch INTERFACE ${TORCH_INCLUDE_DIRS})
  target_link_libraries(torch INTERFACE ${KINETOK_TORCH_DIR}/lib/libtorch_cpu.so ${KINETOK_TORCH_DIR}/lib/libc10.so)
else()
  if(NOT TORCH_CUDA_ARCH_LIST AND NOT DEFINED ENV{TORCH_CUDA_ARCH_LIST})
    # Without a list, LibTorch's package probes for a GPU. Any later one compiles our kernel from its PTX when it starts.
    if(CUDAToolkit_VERSION VERSION_LESS 13)
      set(TORCH_CUDA_ARCH_LIST 6.0 7.0 8.0 9.0+PTX)
    else()
      set(TORCH_CUDA_ARCH_LIST 7.5 8.0 9.0+PTX)
    endif()
  endif()
  find_package(Torch CONFIG REQUIRED PATHS ${KINETOK_TORCH_DIR} NO_DEFAULT_PATH)
  # pip's torch loads NVIDIA's libraries from packages beside it. The linker would take the toolkit's older ones.
  file(GLOB nvidia_libraries ${KINETOK_TORCH_DIR}/../nvidia/*/lib)
  list(TRANSFORM nvidia_libraries PREPEND LINKER:-rpath-link,)
  set_property(TARGET torch APPEND PROPERTY INTERFACE_LINK_OPTIONS ${nvidia_libraries})
endif()

# pip's libtorch.so 2.11 exports a copy of std::filesystem whose remove_all crashes, so the C++ library must come first.
set_property(TARGET torch APPEND PROPERTY INTERFACE_LINK_OPTIONS LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)

if(TARGET torch_cuda)
  set(kinetok_libtorch "${kinetok_torch_version} with CUDA")
else()
  set(kinetok_libtorch "${kinetok_torch_version} for the CPU")
endif()

# The modules share this target's precompiled header.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
add_library(kinetok_precompiled_torch OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
kinetok_configure(kinetok_precompiled_torch)
target_link_libraries(kinetok_precompiled_torch PRIVATE torch)
target_precompile_headers(kinetok_precompiled_torch PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled/torch.h)
kinetok_optimize_lightly(kinetok_precompiled_torch)

function(kinetok_use_torch target)
  target_link_libraries(${target} PUBLIC torch)
  kinetok_optimize_lightly(${target})
  target_precompile_headers(${target} REUSE_FROM kinetok_precompiled_torch)
endfunction()
