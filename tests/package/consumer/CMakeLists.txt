# A user's project. It fetches rhw if RHW_URL is set, and otherwise finds an installed one.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(RHW_URL)
  include(FetchContent)
  FetchContent_Declare(rhw GIT_REPOSITORY ${RHW_URL} GIT_TAG main)
  FetchContent_MakeAvailable(rhw)
else()
  find_package(rhw 0.1 REQUIRED)
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE rhw::rhw)
rhw_add_shader(consumer white.hlsl PROFILE ps_2_0 DEFINES LEVEL=1 VARIABLE white)
target_compile_definitions(consumer PRIVATE HAS_SHADER)

foreach(part d3dx9 d3dx11 d3dcompiler)
  add_executable(uses_${part} ${part}.c)
  target_link_libraries(uses_${part} PRIVATE rhw::${part})
endforeach()
