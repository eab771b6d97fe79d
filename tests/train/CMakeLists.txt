headlight_tests(train headlight_train PkgConfig::headlight_archive)
