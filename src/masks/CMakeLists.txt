add_library(kinetok_masks INTERFACE)
add_library(kinetok::masks ALIAS kinetok_masks)
