kinetok_module(clips
  SOURCES
    formats/array_file.cpp formats/bvh_file.cpp formats/mesh_folder.cpp formats/smpl_file.cpp formats/table.cpp
    features/array_features.cpp features/axis_angle_features.cpp features/mesh_features.cpp features/shape_basis.cpp
    features/skeleton_features.cpp features/smpl_rig.cpp
    metrics/errors.cpp metrics/humanml_metric.cpp metrics/point_metric.cpp metrics/rotation_metric.cpp
    metrics/skeleton_metric.cpp metrics/smoothness.cpp
    corrections/chart.cpp corrections/pose_chart.cpp
    conversion/convert.cpp conversion/figure.cpp
    corpus.cpp data_folders.cpp finder.cpp fitter.cpp preflight.cpp representation.cpp splits.cpp statistics.cpp
    warning_log.cpp
  USES base formats motion)
target_include_directories(kinetok_clips SYSTEM PRIVATE ${KINETOK_EIGEN_DIR})
# Eigen is slow to compile.
set_source_files_properties(features/shape_basis.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
