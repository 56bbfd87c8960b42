# Dear ImGui's demo, through the Direct3D 9 and 11 back ends exactly as libimgui-dev ships them.

find_library(RHW_IMGUI imgui)
find_path(RHW_IMGUI_HEADERS imgui.h PATH_SUFFIXES imgui)
find_file(RHW_IMGUI_BACK_END imgui_impl_dx9.cpp PATHS /usr/share/doc/libimgui-dev/examples/backends)
find_library(RHW_STB stb)
if(NOT (RHW_IMGUI AND RHW_IMGUI_HEADERS AND RHW_IMGUI_BACK_END AND RHW_STB))
  # Images that leave out /usr/share/doc have the package but not this file.
  add_test(NAME imgui_demo COMMAND ${CMAKE_COMMAND} -E echo "needs libimgui-dev with its examples")
  set_tests_properties(imgui_demo PROPERTIES SKIP_REGULAR_EXPRESSION needs)
  return()
endif()

enable_language(CXX)
string(REPLACE dx9.cpp dx11.cpp newer ${RHW_IMGUI_BACK_END})
add_executable(imgui_demo demo.cpp ${RHW_IMGUI_BACK_END} ${newer})
set_source_files_properties(${RHW_IMGUI_BACK_END} ${newer} PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(imgui_demo SYSTEM PRIVATE ${RHW_IMGUI_HEADERS} ${RHW_IMGUI_HEADERS}/backends)
target_link_libraries(imgui_demo PRIVATE kit ${RHW_IMGUI} ${RHW_STB})
add_test(NAME imgui_demo COMMAND imgui_demo ${PROJECT_BINARY_DIR}/imgui.png)
