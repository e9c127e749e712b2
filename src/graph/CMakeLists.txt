kinetok_module(graph USES base tensors)
