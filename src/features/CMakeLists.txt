kinetok_module(features USES motion clip_io)
target_link_libraries(kinetok_features PRIVATE kinetok_eigen)
# Eigen is slow to compile.
set_source_files_properties(shape_basis.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
