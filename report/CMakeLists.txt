headlight_library(report OPTIMIZE -O1 USES inspect models
                  PRIVATE nlohmann_json::nlohmann_json PkgConfig::headlight_utf8proc)
include(embed.cmake)

# headlight::inspect was released with the tables and the page in it, so its users still get them.
target_link_libraries(headlight_inspect INTERFACE headlight_report)
