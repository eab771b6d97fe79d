# An outside project. It enables only C++, and has data/ and nn/ folders with headers named like Headlight's.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(headlight GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(headlight)
elseif(SOURCE_FOLDER)
  add_subdirectory("${SOURCE_FOLDER}" headlight)
else()
  find_package(headlight 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE headlight::headlight)
# Searched last, so that the build fails if Headlight puts its own data/ or nn/ on the include path.
target_compile_options(consumer PRIVATE "-idirafter${PROJECT_SOURCE_DIR}")
