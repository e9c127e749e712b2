# The report's page is one file, with its style and scripts inside.
set(scripts dom.js chart.js clip.js stage.js token_grid.js player.js clip_grid.js masks.js sections.js)
foreach(name ${scripts})
  file(READ web/${name} text)
  string(APPEND script "${text}\n")
endforeach()
file(READ web/page.css style)
file(READ web/page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page_text.h.in generated/report/page_text.h @ONLY)
list(TRANSFORM scripts PREPEND web/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts} web/page.css web/page.html)

kinetok_module(report
  SOURCES
    clip_page.cpp curves.cpp drawing.cpp evaluate.cpp inspect.cpp page.cpp playback.cpp
    frechet.cpp samples.cpp score.cpp simplify.cpp table.cpp view.cpp
  USES base formats clips runtime bitstream importers codec jobs)
target_include_directories(kinetok_report SYSTEM PRIVATE ${KINETOK_EIGEN_DIR})
set_source_files_properties(frechet.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(kinetok_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
