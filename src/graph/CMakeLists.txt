kinetok_module(graph
  SOURCES graph.cpp level.cpp model_file.cpp momask.cpp operation.cpp operation_json.cpp temporal_vertex.cpp
  USES base formats)
