kinetok_module(clips
  SOURCES
    array_representation.cpp clip.cpp corpus.cpp finder.cpp representation.cpp skeleton_representation.cpp
  USES base formats motion)
