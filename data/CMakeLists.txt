headlight_library(data OPTIMIZE -O2 USES autograd
                  PRIVATE PkgConfig::headlight_hdf5 nlohmann_json::nlohmann_json PkgConfig::headlight_oniguruma
                          PkgConfig::headlight_utf8proc Iconv::Iconv headlight_csv PkgConfig::headlight_archive
                          ZLIB::ZLIB)
