add_library(kinetok_scene INTERFACE)
add_library(kinetok::scene ALIAS kinetok_scene)
