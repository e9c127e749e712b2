kinetok_module(runtime USES base kernels graph)
