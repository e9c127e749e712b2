kinetok_module(formats
  SOURCES
    base64.cpp bvh_reader.cpp bvh_writer.cpp dtype.cpp mesh.cpp npy.cpp npz.cpp obj.cpp pickle.cpp pickle_values.cpp
    ply_reader.cpp ply_writer.cpp pth_reader.cpp pth_writer.cpp safetensors.cpp zip.cpp
  USES base
  LIBRARIES libzip::zip)
