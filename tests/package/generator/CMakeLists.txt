# An outside project that runs models and trains none.
cmake_minimum_required(VERSION 3.22)
project(generator LANGUAGES CXX)

find_package(headlight 0.1 REQUIRED)

add_executable(generator main.cpp)
target_link_libraries(generator PRIVATE headlight::models)
