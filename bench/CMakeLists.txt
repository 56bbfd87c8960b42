# Each file of micro/ times one part of the library from the inside.
file(GLOB sources CONFIGURE_DEPENDS micro/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(micro_${name} ${source})
  target_link_libraries(micro_${name} PRIVATE rhw_modules)
endforeach()
