# Gathers the headers that come from system packages. They are copied into the build tree because the folders they
# stand in also hold a C library's headers, which would shadow the target's own.

function(rhw_copy_headers from to)
  list(TRANSFORM ARGN PREPEND ${from}/)
  file(GLOB headers ${ARGN})
  foreach(header IN LISTS headers)
    file(REAL_PATH ${header} header)
    file(COPY ${header} DESTINATION ${to})
  endforeach()
endfunction()

function(rhw_find_headers variable file package)
  find_path(${variable} ${file} PATHS ${ARGN} NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${variable})
    message(FATAL_ERROR "${file} is missing: install ${package}, or set ${variable} to the folder that holds it")
  endif()
endfunction()

set(RHW_PACKAGE_HEADERS ${PROJECT_BINARY_DIR}/include/packages)
rhw_find_headers(RHW_STB_DIR stb_image_write.h libstb-dev /usr/include/stb)
rhw_copy_headers(${RHW_STB_DIR} ${RHW_PACKAGE_HEADERS}/stb stb_*.h)

# What a program that uses rhw includes.
add_library(rhw_headers INTERFACE)
target_include_directories(rhw_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
if(NOT WIN32)
  set(RHW_DIRECT3D_HEADERS ${PROJECT_BINARY_DIR}/include/direct3d)
  rhw_find_headers(RHW_MINGW_DIR d3dx9math.inl mingw-w64-common /usr/share/mingw-w64/include
                   /usr/x86_64-w64-mingw32/include /usr/x86_64-w64-mingw32/sys-root/mingw/include)
  rhw_copy_headers(${RHW_MINGW_DIR} ${RHW_DIRECT3D_HEADERS} d3d9*.h d3dx9* d3d10*.h d3d11.h d3d11_*.h d3d11s*.h
                   d3dcommon.h d3dcompiler.h d3d12shader.h dxgi*.h _mingw_unicode.h pshpack*.h poppack.h)
  target_include_directories(rhw_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/native>)
  target_include_directories(rhw_headers SYSTEM INTERFACE $<BUILD_INTERFACE:${RHW_DIRECT3D_HEADERS}>)
endif()

# What rhw's own code includes.
add_library(rhw_internal INTERFACE)
target_include_directories(rhw_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(rhw_internal SYSTEM INTERFACE ${RHW_PACKAGE_HEADERS})
target_compile_definitions(rhw_internal INTERFACE RHW_VERSION="${PROJECT_VERSION}"
                           $<$<BOOL:${WIN32}>:WIN32_LEAN_AND_MEAN>)
target_link_libraries(rhw_internal INTERFACE rhw_headers ${RHW_SYSTEM_LIBRARIES})
