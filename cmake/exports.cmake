# kinetok_export_headers(<shared library> <folder of include/kinetok>...)
#
# Exports what those headers declare at namespace scope, and nothing else, by a linker version script. The headers are
# formatted, so each such declaration starts a line. One that is not understood stops the build rather than stay hidden.
function(kinetok_export_headers target)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/include/kinetok/\\1/*.h" OUTPUT_VARIABLE patterns)
  file(GLOB headers CONFIGURE_DEPENDS ${patterns})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  foreach(header IN LISTS headers)
    file(STRINGS ${header} lines REGEX "^[A-Za-z[]")
    foreach(line IN LISTS lines)
      if(line MATCHES "^namespace ([a-z_:]+) {")
        set(scope ${CMAKE_MATCH_1})
      elseif(line MATCHES "^(using|template|enum|inline|constexpr|static_assert|TORCH_MODULE)[ (]" OR
             line MATCHES "^(class|struct) [^ ]+$")
        continue()  # these have no symbol in the library
      elseif(line MATCHES "^(class|struct) ([A-Za-z0-9_]+) |^[^(=]+ ([a-z0-9_]+)\\(")
        # In a mangled name, each part follows its length.
        string(REPLACE "::" ";" parts "${scope}::${CMAKE_MATCH_2}${CMAKE_MATCH_3}")
        set(name "")
        foreach(part IN LISTS parts)
          string(LENGTH ${part} length)
          string(APPEND name ${length}${part})
        endforeach()
        # Functions and members; const members; then virtual tables, type information and thunks.
        string(APPEND symbols "    _ZN${name}*; _ZNK${name}*; _ZT[VIST]N${name}E; _ZT[hv]*${name}*;\n")
      else()
        message(FATAL_ERROR "${header}: cannot tell what to export for: ${line}")
      endif()
    endforeach()
  endforeach()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{\n  global:\n${symbols}  local: *;\n};\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
