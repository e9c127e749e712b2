kinetok_module(lift_files
  SOURCES page.cpp
  USES base formats motion report)
