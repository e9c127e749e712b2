kinetok_module(dist TORCH
  SOURCES connect.cpp gloo.cpp group.cpp launcher.cpp placement.cpp
  USES base)

# LibTorch holds Gloo's code but usually not its headers, which ProcessGroupGloo.hpp includes.
find_path(KINETOK_GLOO_DIR gloo/algorithm.h PATHS ${TORCH_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT KINETOK_GLOO_DIR)
  set(declarations ${CMAKE_CURRENT_BINARY_DIR}/declarations)
  foreach(header algorithm common/error context rendezvous/store transport/device)
    file(CONFIGURE OUTPUT ${declarations}/gloo/${header}.h CONTENT "#include \"dist/gloo_declarations.h\"\n")
  endforeach()
  target_include_directories(kinetok_dist SYSTEM PRIVATE ${declarations})
endif()

if(TARGET torch_cuda)
  # pip keeps NCCL in a package of its own, beside torch.
  find_path(KINETOK_NCCL_DIR nccl.h HINTS ${TORCH_INSTALL_PREFIX}/../nvidia/nccl/include ${TORCH_INCLUDE_DIRS} REQUIRED)
  target_include_directories(kinetok_dist SYSTEM PRIVATE ${KINETOK_NCCL_DIR})
  target_sources(kinetok_dist PRIVATE nccl.cpp)
else()
  target_sources(kinetok_dist PRIVATE no_nccl.cpp)
endif()
