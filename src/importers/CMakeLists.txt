kinetok_module(importers
  SOURCES audio2photoreal.cpp
  USES base formats graph clips)
