kinetok_module(nn TORCH
  SOURCES codebook.cpp ema_weights.cpp search.cpp temporal_vertex.cpp vector_quantization.cpp
  USES base kernels dist)
