# Most tests are in two programs: one free of LibTorch, and one with it. Each takes every source in its modules' folders.
include(GoogleTest)

add_library(kinetok_test_support STATIC support/support.cpp support/process_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.cpp)
kinetok_configure(kinetok_test_support)
target_include_directories(kinetok_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kinetok_test_support PUBLIC
  kinetok_report kinetok_scene_files kinetok_lift_files kinetok_mask_page $<TARGET_NAME_IF_EXISTS:kinetok_png> GTest::gmock GTest::gtest)
set(program $<TARGET_FILE:kinetok>)
if(CMAKE_CROSSCOMPILING_EMULATOR AND NOT WIN32)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/emulated_kinetok)
  file(GENERATE OUTPUT ${program} CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:kinetok>' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
target_compile_definitions(kinetok_test_support PRIVATE
  KINETOK_PROGRAM="${program}" KINETOK_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

function(kinetok_test_program target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${target} ${sources})
  kinetok_configure(${target})
  # Tests are short and run once, so compile time matters more than their own speed.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE kinetok_test_support GTest::gtest_main)
  target_precompile_headers(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/cmake/precompiled/standard.h <gmock/gmock.h> <gtest/gtest.h>)
  add_dependencies(${target} kinetok)
endfunction()

# kinetok_run_tests(<program> <GoogleTest filter> [<property> <value>]...)
function(kinetok_run_tests target filter)
  gtest_discover_tests(${target} TEST_FILTER ${filter} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 900 ${ARGN})
endfunction()

# An emulator is slow, so it gets the modules that decide tokens and bits, and those that differ between systems.
set(modules base kernels graph runtime live files bitstream codec portable)
if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
  list(APPEND modules parsers motion clip_io features metrics conversion corpus foreign_models jobs report apps)
endif()
kinetok_test_program(kinetok_tests ${modules})
target_link_libraries(kinetok_tests PRIVATE meshoptimizer::meshoptimizer $<TARGET_NAME_IF_EXISTS:rapidcheck>)
set_target_properties(kinetok_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
kinetok_run_tests(kinetok_tests *)

# Each of these links a shared library as another project does, and nothing else of ours.
function(kinetok_library_test_program target library source)
  add_executable(${target} ${source})
  target_compile_options(${target} PRIVATE -O0 -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KINETOK_WERROR}>:-Werror>)
  target_compile_definitions(${target} PRIVATE KINETOK_SOURCE="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE ${library} ${ARGN})
  target_link_options(${target} PRIVATE $<$<BOOL:${KINETOK_SANITIZE}>:-fsanitize=address,undefined>)
endfunction()
kinetok_library_test_program(kinetok_core_tests kinetok::core library/core_test.cpp GTest::gtest_main)
gtest_discover_tests(kinetok_core_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120)
kinetok_library_test_program(kinetok_c_example kinetok::runtime ../examples/c/round_trip.c $<$<PLATFORM_ID:Linux>:m>)
set_target_properties(kinetok_c_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(kinetok_c_example PRIVATE -pedantic)
add_test(NAME CExample.ComesBackWithinThreeCentimetres COMMAND kinetok_c_example)
set_tests_properties(CExample.ComesBackWithinThreeCentimetres PROPERTIES
  PASS_REGULAR_EXPRESSION "120 poses came back.* [12]?[0-9] mm off")
if(CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()

kinetok_library_test_program(kinetok_library_tests kinetok::runtime library/exports_test.cpp GTest::gtest_main ${CMAKE_DL_LIBS})
gtest_discover_tests(kinetok_library_tests DISCOVERY_MODE PRE_TEST)
add_test(NAME CoreLibrary.UsesNoFiles COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/core_symbols_test.sh
  ${CMAKE_NM} $<TARGET_FILE:kinetok_lib_core>)
add_test(NAME Fetch.TakesALocalArchiveByItsHash COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/fetch_test.sh ${CMAKE_COMMAND})

if(KINETOK_SANITIZE)
  # ThreadSanitizer cannot share a program with AddressSanitizer, so this one compiles what it needs for itself.
  add_executable(kinetok_race_tests kernels/level_search_device_test.cpp ../src/kernels/packed.cpp ../src/kernels/plain.cpp)
  target_include_directories(kinetok_race_tests PRIVATE . ../src)
  target_compile_options(kinetok_race_tests PRIVATE -fsanitize=thread -O1 -g -ffp-contract=off)
  target_link_options(kinetok_race_tests PRIVATE -fsanitize=thread)
  target_link_libraries(kinetok_race_tests PRIVATE GTest::gmock GTest::gtest_main)
  add_test(NAME LevelSearch.TheDeviceCodeHasNoRace COMMAND kinetok_race_tests)
else()  # AddressSanitizer has its own `operator new`
  kinetok_test_program(kinetok_allocation_tests allocation)
  set_target_properties(kinetok_allocation_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  kinetok_run_tests(kinetok_allocation_tests *)
endif()

add_test(NAME Toolchain.ChoosesCudaByDriverAndGpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/toolchain_test.sh)

if(KINETOK_TORCH)
  kinetok_test_program(kinetok_torch_tests config dist nn data train scene tasks tasks/clips tasks/lift tasks/mask
                       gpu)
  target_link_libraries(kinetok_torch_tests PRIVATE kinetok_tasks ${CMAKE_DL_LIBS})
  target_precompile_headers(kinetok_torch_tests PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled/torch.h)
  set_target_properties(kinetok_torch_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
  add_dependencies(kinetok_torch_tests kinetok-torch)
  if(TARGET torch_cuda)
    kinetok_run_tests(kinetok_torch_tests *)
    # The tests about GPUs and ranks alone, as one unit, which is cheap enough for CI to build against CUDA.
    file(GLOB sources CONFIGURE_DEPENDS dist/*.cpp gpu/*.cpp)
    add_executable(kinetok_cuda_tests EXCLUDE_FROM_ALL ${sources})
    kinetok_configure(kinetok_cuda_tests)
    kinetok_use_torch(kinetok_cuda_tests)
    target_link_libraries(kinetok_cuda_tests PRIVATE kinetok_test_support kinetok_tasks GTest::gtest_main ${CMAKE_DL_LIBS})
    # The precompiled header is for libraries, whose flags differ from a program's.
    set_target_properties(kinetok_cuda_tests PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32 DISABLE_PRECOMPILE_HEADERS ON)
    add_dependencies(kinetok_cuda_tests kinetok kinetok-torch)
  else()
    add_library(simcuda MODULE simcuda/device.cpp simcuda/operators.cpp)
    kinetok_configure(simcuda)
    kinetok_use_torch(simcuda)
    set_target_properties(simcuda PROPERTIES UNITY_BUILD ON DISABLE_PRECOMPILE_HEADERS ON
      CXX_VISIBILITY_PRESET default)
    add_dependencies(kinetok_torch_tests simcuda)
    kinetok_run_tests(kinetok_torch_tests -*/cuda:Gpu*)
    kinetok_run_tests(kinetok_torch_tests */cuda:Gpu*
      ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:simcuda>)
  endif()
endif()

# Not a test: nothing is timed in CI, where it is only built.
add_executable(kinetok_benchmarks benchmarks/kernels.cpp)
kinetok_configure(kinetok_benchmarks)
target_include_directories(kinetok_benchmarks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kinetok_benchmarks PRIVATE kinetok_kernels hwy::hwy benchmark::benchmark)
