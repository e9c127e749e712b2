# Flags that all code needs on a system, the fetched libraries' included.
if(EMSCRIPTEN)
  add_compile_options(-msimd128 -fwasm-exceptions -sSUPPORT_LONGJMP=0)
  add_link_options(-fwasm-exceptions -sSUPPORT_LONGJMP=0)
elseif(MINGW)
  # GCC does not align the stack for AVX on Windows, so the assembler must make its vector moves unaligned ones.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wa,-mbig-obj;-Wa,-muse-unaligned-vector-move>")
  # Programs and libraries then need no DLL of the compiler's beside them.
  add_link_options(-static)
elseif(WIN32)
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
endif()
if(WIN32)
  link_libraries(synchronization)
endif()
