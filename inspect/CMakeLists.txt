headlight_library(inspect OPTIMIZE -O1 USES nn data PRIVATE PkgConfig::headlight_openblas)
