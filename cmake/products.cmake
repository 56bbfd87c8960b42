# What users get: librhw.so or the DLLs, and the rhw command.
# A front end lists its exports once, in src/NAME/*.def. The DLL takes that file's name.

list(TRANSFORM RHW_FRONT_ENDS REPLACE "(.+)" "src/\\1/*.def" OUTPUT_VARIABLE patterns)
file(GLOB export_lists CONFIGURE_DEPENDS ${patterns})

if(WIN32)
  foreach(export_list IN LISTS export_lists)
    cmake_path(GET export_list STEM name)
    string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" module ${export_list})
    add_library(${name}_dll MODULE ${export_list} ${RHW_MAIN_${module}} src/base/guids.c)
    list(APPEND RHW_DLLS ${name}_dll)
    set_target_properties(${name}_dll PROPERTIES OUTPUT_NAME ${name} PREFIX "")
    target_link_libraries(${name}_dll PRIVATE rhw_modules)
    target_link_options(${name}_dll PRIVATE LINKER:--kill-at LINKER:--enable-stdcall-fixup)
  endforeach()
else()
  set(exports rhw_get_info)
  foreach(export_list IN LISTS export_lists)
    file(STRINGS ${export_list} lines REGEX "^[ \t]*[A-Za-z_]")
    list(FILTER lines EXCLUDE REGEX "^(LIBRARY|EXPORTS)|Windows only|=")
    list(TRANSFORM lines REPLACE "^[ \t]*([A-Za-z0-9_]+).*" "\\1")
    list(APPEND exports ${lines})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${export_lists})
  set(script ${PROJECT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @exports@;IID_*;WKPDID_*; local: *; };\n" @ONLY)
  list(TRANSFORM exports PREPEND LINKER:-u,)

  add_library(rhw SHARED src/base/guids.c)
  add_library(rhw::rhw ALIAS rhw)
  set_target_properties(rhw PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                       LINK_DEPENDS ${script})
  target_link_libraries(rhw PUBLIC rhw_headers m PRIVATE rhw_modules)
  target_link_options(rhw PRIVATE LINKER:--version-script=${script} ${exports}
                      $<$<NOT:$<BOOL:${RHW_SANITIZE}>>:LINKER:--no-undefined>)
endif()

add_executable(rhw_command ${RHW_MAIN_cli})
add_executable(rhw::command ALIAS rhw_command)
set_target_properties(rhw_command PROPERTIES OUTPUT_NAME rhw EXPORT_NAME command)
target_link_libraries(rhw_command PRIVATE rhw_modules)

# What the examples, the benchmark and the portable tests link. On Windows they run on any d3d9.dll.
add_library(rhw_program INTERFACE)
target_include_directories(rhw_program SYSTEM INTERFACE ${RHW_PACKAGE_HEADERS})
if(WIN32)
  target_link_libraries(rhw_program INTERFACE d3d9 d3dx9_43)
else()
  target_link_libraries(rhw_program INTERFACE rhw)
endif()
