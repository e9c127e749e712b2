kinetok_module(runtime
  SOURCES decoder.cpp encoder.cpp network.cpp pipeline.cpp quantizer.cpp table_beam.cpp
  USES base formats kernels graph)
