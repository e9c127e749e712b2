kinetok_module(clips
  SOURCES
    array_file.cpp array_representation.cpp axis_angle_representation.cpp chart.cpp clip.cpp corpus.cpp data_folders.cpp
    finder.cpp fitter.cpp humanml_representation.cpp mesh_folder.cpp mesh_representation.cpp pose_chart.cpp
    preflight.cpp
    representation.cpp shape_basis.cpp skeleton_errors.cpp skeleton_representation.cpp
    smpl_rig.cpp statistics.cpp
  USES base formats motion)
