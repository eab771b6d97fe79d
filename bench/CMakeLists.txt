foreach(name products window)
  add_executable(bench_${name} ${name}.cpp)
  headlight_build_settings(bench_${name})
  target_link_libraries(bench_${name} PRIVATE headlight_autograd fmt::fmt)
endforeach()

add_executable(bench_toy_loop toy_loop.cpp)
headlight_build_settings(bench_toy_loop)
target_link_libraries(bench_toy_loop PRIVATE headlight_train fmt::fmt)
