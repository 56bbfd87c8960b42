# Each C file but example*.c is a program. The target `demo` saves a picture of each.

if(NOT WIN32)
  find_library(RHW_SDL2 SDL2)
  if(CMAKE_CROSSCOMPILING OR NOT RHW_SDL2)
    message(STATUS "The examples are left out: they need SDL2 (libsdl2-dev)")
    return()
  endif()
endif()

add_library(example STATIC example.c example_window.c)
target_link_libraries(example PUBLIC rhw_program rhw_program8 ${RHW_SDL2})

set(folder ${PROJECT_BINARY_DIR}/demo)
add_custom_target(demo COMMAND ${CMAKE_COMMAND} -E make_directory ${folder})

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/example[^/]*$")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE example)
  add_custom_command(TARGET demo POST_BUILD COMMAND example_${name} ${folder}/${name}.png VERBATIM)
  if(NOT CMAKE_CROSSCOMPILING)
    add_test(NAME example_${name} COMMAND example_${name} ${name}.png)
  endif()
endforeach()
