# What find_package(rhw) reads.
include(${CMAKE_CURRENT_LIST_DIR}/rhw-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/rhw-shaders.cmake)
