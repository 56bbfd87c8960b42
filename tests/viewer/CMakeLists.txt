# `rhw view`, through its server and in Chromium. The browser is too slow a start to repeat under the sanitizers.

add_executable(markup markup.c)
target_link_libraries(markup PRIVATE kit)

find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT TARGET example_bugs)
  return()
endif()
set(topics server)
if(NOT RHW_SANITIZE)
  list(APPEND topics page)
endif()
foreach(topic IN LISTS topics)
  add_test(NAME viewer_${topic} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(viewer_${topic} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()
