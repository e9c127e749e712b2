kinetok_module(graph
  SOURCES model_file.cpp temporal_vertex.cpp
  USES base formats)
