headlight_tests(train headlight_train nlohmann_json::nlohmann_json PkgConfig::headlight_archive)
