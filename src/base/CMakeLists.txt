kinetok_module(base
  SOURCES array.cpp bytes.cpp file.cpp hash.cpp json.cpp random.cpp text.cpp thread_pool.cpp
  LIBRARIES Threads::Threads)
target_include_directories(kinetok_base SYSTEM PRIVATE ${KINETOK_XXHASH_DIR})
