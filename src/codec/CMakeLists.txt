kinetok_module(codec
  SOURCES
    batch.cpp codec.cpp cpu_engine.cpp decode_files.cpp encode_files.cpp open.cpp pose_stream.cpp
    pytorch.cpp temporal_vertex.cpp tokenizer.cpp
  USES base formats motion clips runtime bitstream)
