# `cmake --install` leaves other libraries where the build found them. CPack's archive carries them along.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(NOT KINETOK_INSTALL)
  return()
endif()
get_property(kinetok_libraries GLOBAL PROPERTY kinetok_libraries)
set(programs "")
set(headers base codec runtime)
if(NOT KINETOK_CORE_ONLY)
  list(APPEND programs kinetok)
endif()
if(KINETOK_TORCH)
  list(APPEND programs kinetok-torch)
  list(APPEND headers data dist masks nn scene)
endif()
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/include/kinetok/)

if(LINUX)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${programs} PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries}/kinetok)
  set_property(TARGET ${kinetok_libraries} PROPERTY INSTALL_RPATH "$ORIGIN;$ORIGIN/kinetok")
  foreach(target ${programs} ${kinetok_libraries})
    # With a search path of its own for the build folder, CMake would pad it with empty entries: the working directory.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    # Unlike RUNPATH, RPATH also serves what the carried libraries load.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kinetok)
install(TARGETS ${programs} COMPONENT kinetok)
install(FILES ${kinetok_shipped_files} DESTINATION share/kinetok COMPONENT kinetok)
kinetok_install_terms(share/kinetok kinetok)
install(DIRECTORY ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinetok COMPONENT kinetok)
install(FILES ${PROJECT_SOURCE_DIR}/include/kinetok/kinetok.h ${PROJECT_BINARY_DIR}/include/kinetok/export.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinetok COMPONENT kinetok)
foreach(target ${kinetok_libraries})
  get_target_property(name ${target} EXPORT_NAME)
  install(TARGETS ${target} EXPORT ${name} COMPONENT kinetok INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name} NAMESPACE kinetok:: FILE kinetok_${name}.cmake DESTINATION ${package_folder} COMPONENT kinetok)
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/kinetokConfig.cmake.in kinetokConfig.cmake @ONLY)
write_basic_package_version_file(kinetokConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kinetokConfig.cmake ${PROJECT_BINARY_DIR}/kinetokConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT kinetok)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/configs
  DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT kinetok)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/models DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT kinetok
  USE_SOURCE_PERMISSIONS PATTERN *.safetensors EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT kinetok)

list(TRANSFORM programs REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE files)
install(CODE "
  set(programs \"${files}\")
  set(destination \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/kinetok\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/carry_libraries.cmake\")"
  COMPONENT dependencies EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME kinetok-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};kinetok;kinetok;/;${PROJECT_BINARY_DIR};kinetok;dependencies;/")
include(CPack)
