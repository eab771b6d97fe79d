headlight_tests(hub headlight_train nlohmann_json::nlohmann_json)
