kinetok_module(base LIBRARIES Threads::Threads kinetok_fast_float kinetok_utfcpp kinetok_xxhash)
