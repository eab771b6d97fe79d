set(libraries OpenMP::OpenMP_CXX PkgConfig::headlight_openblas PkgConfig::headlight_highway)
headlight_library(autograd OPTIMIZE -O2 PRIVATE ${libraries})
target_compile_definitions(headlight_autograd PRIVATE HEADLIGHT_VERSION="${PROJECT_VERSION}")

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
add_library(headlight_kernels OBJECT ${kernels})
headlight_build_settings(headlight_kernels)
headlight_unity_build(headlight_kernels)
headlight_position_independent(headlight_kernels)
target_include_directories(headlight_kernels PRIVATE "${PROJECT_BINARY_DIR}/include/autograd")
target_link_libraries(headlight_kernels PRIVATE fmt::fmt ${libraries})
target_sources(headlight_autograd PRIVATE $<TARGET_OBJECTS:headlight_kernels>)

# The kernels are optimised in a consumer's unoptimised build too. Contraction is off because a compiler
# may fuse a product into one inlined copy of a formula and not into another, which would change bits.
target_compile_options(headlight_kernels PRIVATE -O2 -ffp-contract=off -fno-math-errno -Wno-psabi)

# A source that Highway includes again for each SIMD target has to be compiled alone.
foreach(kernel IN LISTS kernels)
  file(STRINGS "${kernel}" repeated REGEX "hwy/foreach_target.h")
  if(repeated)
    set_source_files_properties("${kernel}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
