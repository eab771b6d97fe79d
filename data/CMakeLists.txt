headlight_library(data OPTIMIZE -O2 USES autograd
                  PRIVATE PkgConfig::headlight_hdf5 nlohmann_json::nlohmann_json PkgConfig::headlight_pcre2
                          PkgConfig::headlight_utf8proc PkgConfig::headlight_oniguruma PkgConfig::headlight_archive
                          headlight_csv Iconv::Iconv ZLIB::ZLIB)
