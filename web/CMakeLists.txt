# The site: the ES module kinetok.js, and the page that shows it. Any static server can serve the folder `site`.
set(site ${PROJECT_BINARY_DIR}/site)

add_executable(kinetok_web bindings.cpp)
kinetok_configure(kinetok_web)
target_link_libraries(kinetok_web PRIVATE kinetok_report embind)
target_link_options(kinetok_web PRIVATE
  -sEXPORT_ES6 -sENVIRONMENT=web,worker,node -sEXPORTED_RUNTIME_METHODS=FS -sFORCE_FILESYSTEM
  -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=4MB
  -O1 -sASSERTIONS=0  # a higher level needs a newer Binaryen than conda-forge pairs with Emscripten
  -sDYNAMIC_EXECUTION=0)  # so that a page's Content-Security-Policy can forbid eval
set_target_properties(kinetok_web PROPERTIES OUTPUT_NAME kinetok_wasm RUNTIME_OUTPUT_DIRECTORY ${site})

# The page plays clips with the scripts of the HTML report.
set(player dom.js chart.js clip.js stage.js token_grid.js path_map.js player.js page.css)
list(TRANSFORM player PREPEND ../src/report/web/)
file(MAKE_DIRECTORY ${site}/player)
foreach(file ${player})
  configure_file(${file} ${site}/player/ COPYONLY)
endforeach()
foreach(file kinetok.js kinetok.d.ts package.json index.html page.js worker.js ../THIRD_PARTY.md
             ../models/humanoid.safetensors)
  configure_file(${file} ${site}/ COPYONLY)
endforeach()
