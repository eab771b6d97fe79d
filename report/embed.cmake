# Compiles the pages in web/ into headlight_report, as the strings that detail/page.h declares.
file(GLOB web_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/web/*")
set(pages_source "${CMAKE_CURRENT_BINARY_DIR}/report_pages.cpp")
add_custom_command(
  OUTPUT "${pages_source}"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${pages_source}" -P "${CMAKE_CURRENT_LIST_DIR}/bundle.cmake"
  DEPENDS ${web_files} "${CMAKE_CURRENT_LIST_DIR}/bundle.cmake"
  COMMENT "Embedding the report's pages"
  VERBATIM)
target_sources(headlight_report PRIVATE "${pages_source}")
