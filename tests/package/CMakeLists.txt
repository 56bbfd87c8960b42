# Each way in which a user's project gets rhw.
foreach(way pkg_config find_package fetch_content)
  add_test(NAME package_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/use ${way} ${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(package_fetch_content PROPERTIES COST 1000)
