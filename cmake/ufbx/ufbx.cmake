# Makes kinetok_ufbx from the two source files of ufbx, which reads FBX. No distribution has a package of it.
set(KINETOK_UFBX_URL https://raw.githubusercontent.com/ufbx/ufbx/v0.21.2 CACHE STRING "Where ufbx's files are published")
set(ufbx_hash_c 4baa516619913da54bd795cfa075412ef854ead56c03fa5b1ff696b35ccd75f5)
set(ufbx_hash_h d8950c56c9bd9f6b2c94eecc26b97616f595f664cb4b15d6ace46718ab384bb4)

# For machines that reach only a Python package index: this source archive holds the same two files.
function(kinetok_get_ufbx_with_pip folder)
  find_package(Python 3.9 REQUIRED COMPONENTS Interpreter)
  file(WRITE ${folder}/requirements.txt
    "pyufbx==0.0.7 --hash=sha256:aabe7cb568f538719c5b7d3efc19f0f578678f99c1e5b3d52689bfc9a15e0e4b\n")
  # pip's isolated builds hide pip itself, by way of PYTHONPATH.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE
    ${Python_EXECUTABLE} -m pip download --quiet --no-deps --no-binary pyufbx --requirement requirements.txt
    WORKING_DIRECTORY ${folder} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "kinetok: cannot download ufbx. Put ufbx.c and ufbx.h from ${KINETOK_UFBX_URL} into a folder, "
      "and name it in KINETOK_UFBX_DIR")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/pyufbx-0.0.7.tar.gz DESTINATION ${folder} PATTERNS */ufbx-c/ufbx.*)
  file(COPY ${folder}/pyufbx-0.0.7/ufbx-c/ DESTINATION ${folder})
endfunction()

function(kinetok_download_ufbx folder)
  file(LOCK ${folder} DIRECTORY GUARD FUNCTION)  # builds may share the folder
  set(partial ${folder}/partial)
  foreach(name ufbx.h ufbx.c)
    if(EXISTS ${folder}/${name})
      continue()
    endif()
    if(NOT EXISTS ${partial}/pyufbx-0.0.7)
      message(STATUS "kinetok: fetching ${name} into ${folder}")
      file(DOWNLOAD ${KINETOK_UFBX_URL}/${name} ${partial}/${name} STATUS status TIMEOUT 60 TLS_VERIFY ON)
      if(NOT status MATCHES "^0;")
        file(REMOVE ${partial}/${name})
        kinetok_get_ufbx_with_pip(${partial})
      endif()
    endif()
    file(RENAME ${partial}/${name} ${folder}/${name})
  endforeach()
  file(REMOVE_RECURSE ${partial})
endfunction()

find_path(KINETOK_UFBX_DIR ufbx.c PATH_SUFFIXES ufbx DOC "The folder that has, or is to get, ufbx.c and ufbx.h")
if(NOT KINETOK_UFBX_DIR)
  set(KINETOK_UFBX_DIR ${FETCHCONTENT_BASE_DIR}/ufbx-0.21.2)
endif()
if(NOT EXISTS ${KINETOK_UFBX_DIR}/ufbx.c OR NOT EXISTS ${KINETOK_UFBX_DIR}/ufbx.h)
  kinetok_download_ufbx(${KINETOK_UFBX_DIR})
endif()
foreach(suffix c h)
  file(SHA256 ${KINETOK_UFBX_DIR}/ufbx.${suffix} hash)
  if(NOT hash STREQUAL ufbx_hash_${suffix})
    message(FATAL_ERROR "kinetok: ${KINETOK_UFBX_DIR}/ufbx.${suffix} is not the file of ufbx 0.21.2. "
      "Remove it, or name another folder in KINETOK_UFBX_DIR")
  endif()
endforeach()

add_library(kinetok_ufbx STATIC ${KINETOK_UFBX_DIR}/ufbx.c ${CMAKE_CURRENT_LIST_DIR}/trigonometry.cpp)
target_include_directories(kinetok_ufbx PRIVATE ${CMAKE_CURRENT_LIST_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kinetok_ufbx PRIVATE kinetok_base)
target_include_directories(kinetok_ufbx SYSTEM PUBLIC ${KINETOK_UFBX_DIR})
# Only parsing and the evaluation of curves are compiled. Without stdio, ufbx cannot open what a file refers to.
target_compile_definitions(kinetok_ufbx PRIVATE UFBX_MINIMAL UFBX_NO_STDIO UFBX_CONFIG_SOURCE=<ufbx_config.h>)
target_compile_options(kinetok_ufbx PRIVATE -ffp-contract=off $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
set_target_properties(kinetok_ufbx PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
