# Each file of micro/ times one part of the library from the inside.
file(GLOB sources CONFIGURE_DEPENDS micro/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(micro_${name} ${source})
  target_link_libraries(micro_${name} PRIVATE rhw_modules)
endforeach()

add_library(kit STATIC kit.c kit11.c)
target_include_directories(kit PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kit PUBLIC rhw_program)

file(GLOB scenes CONFIGURE_DEPENDS scenes/*.c)
add_executable(bench main.c geometry.c texture.c ${scenes})
target_link_libraries(bench PRIVATE kit)

add_executable(bench_d3dx d3dx/main.c)
target_link_libraries(bench_d3dx PRIVATE kit)

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME bench_scenes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/try-scenes $<TARGET_FILE:bench>)
endif()
