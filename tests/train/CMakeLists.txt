headlight_tests(train headlight_train nlohmann_json::nlohmann_json PkgConfig::headlight_archive)

add_executable(train_own_parts tools/train_own_parts.cpp)
headlight_build_settings(train_own_parts)
target_include_directories(train_own_parts PRIVATE ..)
target_compile_options(train_own_parts PRIVATE -O0)
target_link_libraries(train_own_parts PRIVATE headlight_train)
