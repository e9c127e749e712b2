# The wheel's native part. pip reaches this through pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# What depends on Python's version is in the package nanobind-backend, so one module serves Python 3.10 and later.
nanobind_add_module(_core BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS
  bindings.cpp jump_coder.cpp model_parts.cpp path_coder.cpp rig_binding.cpp)
kinetok_configure(_core)
target_link_libraries(_core PRIVATE kinetok_report)
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

add_dependencies(_core kinetok)
set_target_properties(_core kinetok PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION kinetok COMPONENT python)
install(TARGETS kinetok RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
install(FILES ${kinetok_shipped_files} DESTINATION ${SKBUILD_DATA_DIR}/share/kinetok COMPONENT python)
kinetok_install_terms(${SKBUILD_DATA_DIR}/share/kinetok python)
file(GLOB nanobind_terms ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/*)
install(FILES ${nanobind_terms} DESTINATION ${SKBUILD_DATA_DIR}/share/kinetok/licenses/nanobind COMPONENT python)
