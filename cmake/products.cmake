# What users get: librhw.so or the DLLs, and the rhw command.
# A front end lists its exports once, in src/NAME/*.def. The DLL takes that file's name.

list(TRANSFORM RHW_FRONT_ENDS REPLACE "(.+)" "src/\\1/*.def" OUTPUT_VARIABLE patterns)
file(GLOB export_lists CONFIGURE_DEPENDS ${patterns})

# Adds libNAME.so, which CMake users know as rhw::ALIAS. The arguments after the description are its export lists.
function(rhw_add_library name alias description)
  foreach(export_list IN LISTS ARGN)
    file(STRINGS ${export_list} lines REGEX "^[ \t]*[A-Za-z_]")
    list(FILTER lines EXCLUDE REGEX "^(LIBRARY|EXPORTS)|Windows only")
    list(TRANSFORM lines REPLACE "^[ \t]*([A-Za-z0-9_]+).*" "\\1")
    list(APPEND exports ${lines})
  endforeach()
  set(script ${PROJECT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @exports@;IID_*;WKPDID_*;TID_*;DXFILEOBJ_*; local: *; };\n" @ONLY)
  list(TRANSFORM exports PREPEND LINKER:-u,)

  add_library(${name} SHARED src/base/guids.c)
  add_library(rhw::${alias} ALIAS ${name})
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                           EXPORT_NAME ${alias} LINK_DEPENDS ${script})
  target_link_libraries(${name} PUBLIC rhw_headers m PRIVATE rhw_modules)
  target_link_options(${name} PRIVATE LINKER:--version-script=${script} ${exports})
  if(alias MATCHES "^(rhw|d3dx11)$") # These start threads, which dlclose must not rob of their code.
    target_link_options(${name} PRIVATE LINKER:-z,nodelete)
  endif()
  if(NOT RHW_SANITIZE)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()

  file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/rhw)
  configure_file(cmake/rhw.pc.in ${name}.pc @ONLY)
  set(RHW_LIBRARIES ${RHW_LIBRARIES} ${name} PARENT_SCOPE)
endfunction()

if(WIN32)
  list(FILTER export_lists EXCLUDE REGEX "d3dx8") # On Windows, D3DX 8 is a static library that is already in each program.
  foreach(export_list IN LISTS export_lists)
    cmake_path(GET export_list STEM name)
    string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" module ${export_list})
    add_library(${name}_dll MODULE ${export_list} ${RHW_MAIN_${module}} src/base/guids.c)
    list(APPEND RHW_DLLS ${name}_dll)
    set_target_properties(${name}_dll PROPERTIES OUTPUT_NAME ${name} PREFIX "")
    if(module STREQUAL "d3d10") # Linked first, these keep a second copy of the renderer out.
      target_link_libraries(${name}_dll PRIVATE d3d11 dxgi)
    elseif(module STREQUAL "d3dx10")
      target_link_libraries(${name}_dll PRIVATE d3d10)
    endif()
    target_link_libraries(${name}_dll PRIVATE rhw_modules)
    target_link_options(${name}_dll PRIVATE LINKER:--kill-at LINKER:--enable-stdcall-fixup)
  endforeach()
  include(${CMAKE_CURRENT_LIST_DIR}/versions.cmake)
else()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${export_lists})
  rhw_add_library(rhw rhw "Direct3D on the CPU" ${export_lists})

  # These draw through any Direct3D, so a port can link them beside another one.
  rhw_add_library(rhw-d3dx9 d3dx9 "D3DX 9, for any native Direct3D 9" src/d3dx9/d3dx9_43.def)
  rhw_add_library(rhw-d3dx11 d3dx11 "D3DX 11, for any native Direct3D 11" src/d3dx11/d3dx11_43.def)
  rhw_add_library(rhw-d3dcompiler d3dcompiler "The HLSL compiler's API" src/d3dcompiler/d3dcompiler_47.def)
  add_custom_target(libraries DEPENDS ${RHW_LIBRARIES})
endif()

add_executable(rhw_command ${RHW_MAIN_cli})
add_executable(rhw::command ALIAS rhw_command)
set_target_properties(rhw_command PROPERTIES OUTPUT_NAME rhw EXPORT_NAME command)
target_link_libraries(rhw_command PRIVATE rhw_modules)

# What the examples, the benchmark and the portable tests link. On Windows they run on any d3d9.dll.
add_library(rhw_program INTERFACE)
target_include_directories(rhw_program SYSTEM INTERFACE ${RHW_PACKAGE_HEADERS})
if(WIN32)
  target_include_directories(rhw_program INTERFACE ${PROJECT_SOURCE_DIR}/include/direct3d) # mingw-w64 has no d3dx11.h.
  target_link_libraries(rhw_program INTERFACE d3d9 d3dx9_43 d3d10 d3dx10_43 d3d11 d3dx11_43 d3dcompiler_47 dxguid)
else()
  target_link_libraries(rhw_program INTERFACE rhw)
endif()

# What those that use Direct3D 8 link as well. mingw-w64 has no 64-bit import library for it, so they link the DLL itself.
add_library(rhw_program8 INTERFACE)
if(WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  add_dependencies(rhw_program8 d3d8_dll)
  target_link_options(rhw_program8 INTERFACE $<TARGET_FILE:d3d8_dll>)
elseif(WIN32)
  target_link_libraries(rhw_program8 INTERFACE d3d8)
endif()
