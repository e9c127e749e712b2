cmake_minimum_required(VERSION 3.25)
project(kinetok VERSION 0.1.0 LANGUAGES C CXX)

option(KINETOK_TORCH "Build the modules that need LibTorch (training)" ON)
option(KINETOK_TESTS "Build the tests" OFF)
option(KINETOK_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

foreach(module base formats kernels motion clips runtime bitstream codec report)
  add_subdirectory(src/${module})
endforeach()

if(KINETOK_TORCH)
  include(cmake/torch.cmake)
  foreach(module dist nn data train)
    add_subdirectory(src/${module})
  endforeach()
endif()

add_subdirectory(apps)

if(KINETOK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
