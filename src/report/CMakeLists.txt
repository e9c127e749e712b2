kinetok_module(report
  SOURCES evaluate.cpp inspect.cpp table.cpp
  USES base formats clips runtime bitstream codec)
