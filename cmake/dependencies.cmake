# The small libraries. Each is taken from the system or the environment where it is installed, and fetched otherwise.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)
set(github https://github.com)

# kinetok_package(<CMake package> <oldest version> <arguments of kinetok_fetch>...)
macro(kinetok_package package oldest)
  if(KINETOK_SYSTEM_LIBRARIES)
    find_package(${package} ${oldest} CONFIG QUIET)
  endif()
  if(NOT ${package}_FOUND)
    kinetok_fetch(${package} ${ARGN})
  endif()
endmacro()

# kinetok_headers(<name> <a header> <its folder in the archive> <arguments of kinetok_fetch>...)
#
# Makes kinetok_<name> for a library of headers alone. Few distributions ship a CMake package for these.
function(kinetok_headers name header folder)
  string(TOUPPER KINETOK_${name}_DIR found)
  if(KINETOK_SYSTEM_LIBRARIES)
    find_path(${found} ${header} PATH_SUFFIXES eigen3 utf8cpp)
  endif()
  if(NOT ${found})
    kinetok_fetch(${name} SOURCES_ONLY ${ARGN})
    set(${found} ${${name}_DIRECTORY}/${folder})
  endif()
  add_library(kinetok_${name} INTERFACE)
  target_include_directories(kinetok_${name} SYSTEM INTERFACE ${${found}})
endfunction()

function(kinetok_alias name target)
  if(NOT TARGET ${name})
    add_library(${name} ALIAS ${target})
  endif()
endfunction()

# What the core needs.

if(EMSCRIPTEN)
  add_library(Threads::Threads INTERFACE IMPORTED)  # a page with threads needs special HTTP headers
else()
  find_package(Threads REQUIRED)
endif()

kinetok_package(nlohmann_json 3.11 URL ${github}/nlohmann/json/archive/v3.11.3.tar.gz FILE json-3.11.3.tar.gz
  SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
kinetok_package(hwy 1.0.3 URL ${github}/google/highway/archive/1.2.0.tar.gz FILE highway-1.2.0.tar.gz
  SHA256 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343
  OPTIONS HWY_ENABLE_TESTS=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_INSTALL=OFF)
kinetok_alias(hwy::hwy hwy)
kinetok_headers(xxhash xxhash.h . URL ${github}/Cyan4973/xxHash/archive/v0.8.3.tar.gz FILE xxHash-0.8.3.tar.gz
  SHA256 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
kinetok_headers(utfcpp utf8/core.h source URL ${github}/nemtrif/utfcpp/archive/v4.0.5.tar.gz FILE utfcpp-4.0.5.tar.gz
  SHA256 ffc668a310e77607d393f3c18b32715f223da1eac4c4d6e0579a11df8e6b59cf)
kinetok_headers(fast_float fast_float/fast_float.h include
  URL ${github}/fastfloat/fast_float/archive/v8.0.0.tar.gz FILE fast_float-8.0.0.tar.gz
  SHA256 f312f2dc34c61e665f4b132c0307d6f70ad9420185fa831911bc24408acf625d)
kinetok_headers(eigen Eigen/QR .
  URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.bz2 FILE eigen-3.4.0.tar.bz2
  SHA256 b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626)

if(KINETOK_CORE_ONLY)
  return()
endif()

# What files need.

kinetok_package(CLI11 2.1 URL ${github}/CLIUtils/CLI11/archive/v2.5.0.tar.gz FILE CLI11-2.5.0.tar.gz
  SHA256 17e02b4cddc2fa348e5dbdbb582c59a3486fa2b2433e70a0c3bacb871334fd55)

# For a libzip or a libpng that is fetched. zlib's own project would also build a shared library, and link that.
macro(kinetok_need_zlib)
  if(KINETOK_SYSTEM_LIBRARIES AND NOT TARGET ZLIB::ZLIB)
    find_package(ZLIB QUIET)
  endif()
  if(NOT TARGET ZLIB::ZLIB)
    kinetok_fetch(ZLIB SOURCES_ONLY URL ${github}/madler/zlib/archive/v1.3.1.tar.gz FILE zlib-1.3.1.tar.gz
      SHA256 17e88863f3600672ab49182f217281b6fc4d3c762bde361935e436a95214d05c)
    file(GLOB zlib_sources ${ZLIB_DIRECTORY}/*.c)
    list(FILTER zlib_sources EXCLUDE REGEX /gz[a-z]+.c$)
    add_library(kinetok_zlib STATIC ${zlib_sources})
    target_include_directories(kinetok_zlib SYSTEM PUBLIC ${ZLIB_DIRECTORY})
    add_library(ZLIB::ZLIB ALIAS kinetok_zlib)
    set(ZLIB_INCLUDE_DIRS ${ZLIB_DIRECTORY})
  endif()
endmacro()

# Some distributions' CMake package for libzip fails unless its tools are installed too, so the library is looked up.
if(KINETOK_SYSTEM_LIBRARIES)
  find_path(KINETOK_LIBZIP_DIR zip.h)
  find_library(KINETOK_LIBZIP zip)
endif()
if(KINETOK_LIBZIP_DIR AND KINETOK_LIBZIP AND NOT TARGET libzip::zip)
  add_library(libzip::zip UNKNOWN IMPORTED)
  set_target_properties(libzip::zip PROPERTIES
    IMPORTED_LOCATION ${KINETOK_LIBZIP} INTERFACE_INCLUDE_DIRECTORIES ${KINETOK_LIBZIP_DIR})
elseif(NOT TARGET libzip::zip)
  kinetok_need_zlib()
  kinetok_fetch(libzip URL ${github}/nih-at/libzip/releases/download/v1.11.3/libzip-1.11.3.tar.xz
    FILE libzip-1.11.3.tar.xz SHA256 9509d878ba788271c8b5abca9cfde1720f075335686237b7e9a9e7210fe67c1b
    OPTIONS ENABLE_COMMONCRYPTO=OFF ENABLE_GNUTLS=OFF ENABLE_MBEDTLS=OFF ENABLE_OPENSSL=OFF ENABLE_WINDOWS_CRYPTO=OFF
      ENABLE_BZIP2=OFF ENABLE_LZMA=OFF ENABLE_ZSTD=OFF BUILD_TOOLS=OFF BUILD_REGRESS=OFF BUILD_OSSFUZZ=OFF
      BUILD_EXAMPLES=OFF BUILD_DOC=OFF LIBZIP_DO_INSTALL=OFF)
endif()

# Debian's package of meshoptimizer accepts no request for a version but its own.
kinetok_package(meshoptimizer "" URL ${github}/zeux/meshoptimizer/archive/v1.0.1.tar.gz FILE meshoptimizer-1.0.1.tar.gz
  SHA256 9579624541e27e1cd01379c87e1295407e72c49e4b5b3e2f948393f3b68258ac OPTIONS MESHOPT_INSTALL=OFF)
kinetok_alias(meshoptimizer::meshoptimizer meshoptimizer)

kinetok_package(tinyxml2 "" URL ${github}/leethomason/tinyxml2/archive/11.0.0.tar.gz FILE tinyxml2-11.0.0.tar.gz
  SHA256 5556deb5081fb246ee92afae73efd943c889cef0cafea92b0b82422d6a18f289 OPTIONS tinyxml2_BUILD_TESTING=OFF)

include(${CMAKE_CURRENT_LIST_DIR}/ufbx/ufbx.cmake)

# What training needs, and the tests.

if(KINETOK_TORCH OR KINETOK_TESTS)
  # Few distributions ship libpng's own CMake package, so CMake's module looks.
  if(KINETOK_SYSTEM_LIBRARIES)
    find_package(PNG 1.6 MODULE QUIET)
  endif()
  if(NOT TARGET PNG::PNG)
    kinetok_need_zlib()
    kinetok_fetch(PNG URL ${github}/pnggroup/libpng/archive/v1.6.58.tar.gz FILE libpng-1.6.58.tar.gz
      SHA256 a9d4df463d36a6e5f9c29bd6f4967312d17e996c1854f3511f833924eb1993cf
      OPTIONS PNG_SHARED=OFF PNG_FRAMEWORK=OFF PNG_TESTS=OFF PNG_TOOLS=OFF SKIP_INSTALL_ALL=ON)
    kinetok_alias(PNG::PNG png_static)
  endif()
endif()

if(KINETOK_TORCH)
  kinetok_package(spdlog 1.10 URL ${github}/gabime/spdlog/archive/v1.13.0.tar.gz FILE spdlog-1.13.0.tar.gz
    SHA256 534f2ee1a4dcbeb22249856edfb2be76a1cf4f708a20b0ac2ed090ee24cfdbc9)
  kinetok_package(indicators 2.2 URL ${github}/p-ranav/indicators/archive/v2.3.tar.gz FILE indicators-2.3.tar.gz
    SHA256 70da7a693ff7a6a283850ab6d62acf628eea17d386488af8918576d0760aef7b)
endif()

if(KINETOK_TESTS)
  kinetok_package(GTest 1.12 URL ${github}/google/googletest/archive/release-1.12.1.tar.gz
    FILE googletest-release-1.12.1.tar.gz SHA256 81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2
    OPTIONS INSTALL_GTEST=OFF)
  set(commit ff6af6fc683159deb51c543b065eba14dfcf329b)
  kinetok_package(rapidcheck "" URL ${github}/emil-e/rapidcheck/archive/${commit}.tar.gz FILE rapidcheck-${commit}.tar.gz
    SHA256 7ae7a8d59560f94eb68ed09fda59abd9871fe3b0cfc5acc60506de506289aa24)
  if(NOT CMAKE_CROSSCOMPILING)
    kinetok_package(benchmark 1.7 URL ${github}/google/benchmark/archive/v1.9.1.tar.gz FILE benchmark-1.9.1.tar.gz
      SHA256 32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981
      OPTIONS BENCHMARK_ENABLE_TESTING=OFF BENCHMARK_ENABLE_INSTALL=OFF)
  endif()
endif()
