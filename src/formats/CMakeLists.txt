kinetok_module(formats
  SOURCES bvh_reader.cpp bvh_writer.cpp dtype.cpp npy.cpp safetensors.cpp
  USES base)
