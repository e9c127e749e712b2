kinetok_module(dist TORCH
  SOURCES
    connect.cpp gloo.cpp group.cpp heartbeat_barrier.cpp launcher.cpp placement.cpp rendezvous.cpp
    shared_memory_sum.cpp store.cpp time_limit.cpp
  USES base files)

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
  # LibTorch's classes hold NCCL's structs, so the headers must be those that it was built with. pip keeps them in a
  # package beside torch, and conda in the same prefix. Only without either will the system's do.
  find_path(KINETOK_NCCL_DIR nccl.h PATHS ${KINETOK_TORCH_DIR}/../nvidia/nccl/include ${KINETOK_TORCH_DIR}/include
    NO_DEFAULT_PATH)
  if(NOT KINETOK_NCCL_DIR)
    find_path(KINETOK_NCCL_DIR nccl.h REQUIRED)
    message(WARNING "No NCCL headers came with LibTorch. Using ${KINETOK_NCCL_DIR}/nccl.h; if LibTorch was built with "
                    "another version, set KINETOK_NCCL_DIR to that one's folder.")
  endif()
  target_include_directories(kinetok_dist SYSTEM BEFORE PRIVATE ${KINETOK_NCCL_DIR})
  target_sources(kinetok_dist PRIVATE nccl.cpp)
else()
  target_sources(kinetok_dist PRIVATE no_nccl.cpp)
endif()
