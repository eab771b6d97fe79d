headlight_library(data USES autograd
                  PRIVATE PkgConfig::headlight_hdf5 nlohmann_json::nlohmann_json PkgConfig::headlight_pcre2
                          PkgConfig::headlight_utf8proc PkgConfig::headlight_oniguruma PkgConfig::headlight_archive
                          headlight_csv Iconv::Iconv)
if(HEADLIGHT_SANITIZE)
  set_source_files_properties(hdf5_reader.cpp PROPERTIES COMPILE_DEFINITIONS HEADLIGHT_SANITIZE)
endif()
