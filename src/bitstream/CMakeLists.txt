kinetok_module(bitstream USES base files motion)
