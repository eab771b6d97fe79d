headlight_library(train OPTIMIZE -O1 USES nn optim data models inspect report
                  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

option(HEADLIGHT_MPI "Train and sweep over several processes, if MPI is found" ON)
set(HEADLIGHT_HAS_MPI FALSE CACHE INTERNAL "")
if(HEADLIGHT_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    set(HEADLIGHT_HAS_MPI TRUE CACHE INTERNAL "")
    target_link_libraries(headlight_train PRIVATE MPI::MPI_CXX)
    target_compile_definitions(headlight_train PRIVATE HEADLIGHT_HAS_MPI)
  endif()
endif()
