kinetok_module(tensors USES base LIBRARIES kinetok_eigen)
