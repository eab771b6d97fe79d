# Headers at paths that were released and have moved. They are for users' programs, so our own targets don't see them.
foreach(folder inspect train)
  set(include_root "${PROJECT_BINARY_DIR}/compat/include/${folder}")
  file(MAKE_DIRECTORY "${include_root}/headlight")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${include_root}/headlight/${folder}" SYMBOLIC)
  target_include_directories(headlight_${folder} INTERFACE
                             "$<BUILD_INTERFACE:$<$<NOT:$<BOOL:$<TARGET_PROPERTY:HEADLIGHT_OWN>>>:${include_root}>>")
endforeach()
