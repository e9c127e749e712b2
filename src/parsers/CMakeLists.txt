file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /png.cpp$)
kinetok_module(parsers SOURCES ${sources} USES base tensors files
  LIBRARIES libzip::zip meshoptimizer::meshoptimizer tinyxml2::tinyxml2)
set_target_properties(kinetok_parsers PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# Only masks are images, so the runtime does without libpng.
if(TARGET PNG::PNG)
  kinetok_module(png SOURCES png.cpp USES parsers LIBRARIES PNG::PNG)
endif()
