kinetok_module(nn TORCH
  SOURCES
    codebook.cpp conv_stack.cpp ema_weights.cpp layers.cpp quantizers.cpp residual_stack.cpp row_convolution.cpp search.cpp
    temporal_lifter.cpp temporal_vertex.cpp vector_quantization.cpp
  USES base kernels runtime dist)
