headlight_library(autograd PRIVATE OpenMP::OpenMP_CXX PkgConfig::headlight_openblas PkgConfig::headlight_highway)
set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS HEADLIGHT_VERSION="${PROJECT_VERSION}")

# The kernels are optimised in a consumer's unoptimised build too. Contraction is off because a compiler
# may fuse a product into one inlined copy of a formula and not into another, which would change bits.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=off;-fno-math-errno;-Wno-psabi")
