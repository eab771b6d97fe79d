# What the libraries link. The installed package reads this file too, so it must work where only C++ is enabled.
find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
pkg_check_modules(headlight_hdf5 REQUIRED IMPORTED_TARGET hdf5)
pkg_check_modules(headlight_highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(headlight_pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(headlight_utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# Debian prefers OpenBLAS's pthread build when both are installed, and its threads would compete with ours.
function(headlight_find_openblas)
  set(search_path "$ENV{PKG_CONFIG_PATH}")
  set(ENV{PKG_CONFIG_PATH} "${search_path}:/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp/pkgconfig")
  pkg_check_modules(headlight_openblas REQUIRED IMPORTED_TARGET openblas)
  set(ENV{PKG_CONFIG_PATH} "${search_path}")
endfunction()
headlight_find_openblas()
