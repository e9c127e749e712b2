# Links c_library.cpp into every target that is defined after this.
add_library(kinetok_mingw STATIC ${CMAKE_CURRENT_LIST_DIR}/c_library.cpp)
link_libraries($<BUILD_INTERFACE:kinetok_mingw>)
add_link_options(LINKER:--wrap=fmaf,--wrap=mbrtowc,--undefined=__wrap_mbrtowc)
