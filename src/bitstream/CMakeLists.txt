kinetok_module(bitstream
  SOURCES arithmetic.cpp bits.cpp correction.cpp ktk.cpp root_track.cpp token_coding.cpp wavelet.cpp
  USES base motion)
