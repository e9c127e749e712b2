# The public modules.
kinetok_module(nn TORCH
  SOURCES
    codebook.cpp ema_weights.cpp layers.cpp quantizers.cpp residual_stack.cpp row_convolution.cpp search.cpp
    temporal_lifter.cpp temporal_vertex.cpp vector_quantization.cpp
  USES base kernels graph dist)

# The architectures, and what runs a graph on any device.
kinetok_module(networks TORCH
  SOURCES
    conv_stack.cpp device.cpp engine.cpp operations.cpp tensors.cpp
    architectures/architecture.cpp architectures/lapped.cpp architectures/linear_fit.cpp architectures/quantizer.cpp
    architectures/steps.cpp architectures/strided.cpp architectures/temporal_vertex.cpp
  USES base graph runtime codec config nn)
