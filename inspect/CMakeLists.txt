headlight_library(inspect OPTIMIZE -O1 USES nn data
                  PRIVATE nlohmann_json::nlohmann_json PkgConfig::headlight_openblas PkgConfig::headlight_utf8proc)
include(report/embed.cmake OPTIONAL)
