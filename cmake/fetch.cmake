# Fetches a library's source archive, which is pinned by its hash.
include(FetchContent)
set(KINETOK_ARCHIVES "$ENV{KINETOK_ARCHIVES}" CACHE PATH "A folder that has the archives, to use in place of the network")

# kinetok_fetch(<name> URL <address> FILE <name in KINETOK_ARCHIVES> SHA256 <hash> [SOURCES_ONLY] [OPTIONS <KEY=VALUE>...])
#
# Adds the library's own CMake project, unless SOURCES_ONLY, and sets <name>_DIRECTORY to its sources.
function(kinetok_fetch name)
  cmake_parse_arguments(ARG "SOURCES_ONLY" "URL;FILE;SHA256" "OPTIONS" ${ARGN})
  if(KINETOK_ARCHIVES)
    cmake_path(ABSOLUTE_PATH ARG_FILE BASE_DIRECTORY ${KINETOK_ARCHIVES} OUTPUT_VARIABLE ARG_URL)
    if(NOT EXISTS ${ARG_URL})
      message(FATAL_ERROR "kinetok: KINETOK_ARCHIVES lacks ${ARG_FILE}; cmake/dependencies.cmake has its address")
    endif()
  endif()
  message(STATUS "kinetok: fetching ${name} from ${ARG_URL}")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  set(BUILD_SHARED_LIBS OFF)
  foreach(option ${ARG_OPTIONS})
    string(REGEX MATCH "^([^=]+)=(.*)" option ${option})
    set(${CMAKE_MATCH_1} ${CMAKE_MATCH_2} CACHE INTERNAL "")
  endforeach()
  set(project_folder .)
  if(ARG_SOURCES_ONLY)
    set(project_folder none)
  endif()
  # CMake 3.25.1 takes a SYSTEM that follows the URL for a second URL.
  FetchContent_Declare(${name} SYSTEM URL ${ARG_URL} URL_HASH SHA256=${ARG_SHA256} SOURCE_SUBDIR ${project_folder}
    OVERRIDE_FIND_PACKAGE)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR directory)
  set(${name}_DIRECTORY ${directory} PARENT_SCOPE)
  # Only what is linked gets built, and nothing is installed.
  if(NOT ARG_SOURCES_ONLY)
    set_property(DIRECTORY ${directory} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
