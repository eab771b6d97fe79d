headlight_library(models OPTIMIZE -O1 USES nn optim data PRIVATE nlohmann_json::nlohmann_json)
