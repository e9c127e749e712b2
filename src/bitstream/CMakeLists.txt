kinetok_module(bitstream
  SOURCES bits.cpp ktk.cpp root_track.cpp
  USES base formats motion)
