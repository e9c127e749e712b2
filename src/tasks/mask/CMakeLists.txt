kinetok_module(mask_files
  SOURCES page.cpp
  USES base formats motion report)
