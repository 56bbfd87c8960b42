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
add_executable(bench main.c kit8.c geometry.c texture.c ${scenes})
target_link_libraries(bench PRIVATE rhw_program8 kit)

# Each d3dx/time_NAME.c times one part of D3DX through its public calls.
add_library(d3dx_measure STATIC d3dx/measure.c)
target_link_libraries(d3dx_measure PUBLIC kit)
file(GLOB sources CONFIGURE_DEPENDS d3dx/time_*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE d3dx_measure)
endforeach()
target_link_libraries(time_d3dx10 PRIVATE rhw_headers) # mingw-w64 has no d3dx10.h.

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME bench_scenes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/try-scenes $<TARGET_FILE:bench>)
endif()
