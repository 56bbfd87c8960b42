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

# Natively, glyphs come from fontconfig and FreeType, and libmicrohttpd serves the viewer. Those are loaded at run time, so
# the build takes only their headers.
if(NOT WIN32)
  rhw_find_headers(RHW_MICROHTTPD_DIR microhttpd.h libmicrohttpd-dev /usr/include)
  rhw_copy_headers(${RHW_MICROHTTPD_DIR} ${RHW_PACKAGE_HEADERS} microhttpd.h)
  rhw_find_headers(RHW_FONTCONFIG_DIR fontconfig.h libfontconfig-dev /usr/include/fontconfig)
  rhw_copy_headers(${RHW_FONTCONFIG_DIR} ${RHW_PACKAGE_HEADERS}/fontconfig fontconfig.h)
  rhw_find_headers(RHW_FREETYPE_DIR ft2build.h libfreetype-dev /usr/include/freetype2)
  foreach(folder . freetype freetype/config)
    rhw_copy_headers(${RHW_FREETYPE_DIR}/${folder} ${RHW_PACKAGE_HEADERS}/${folder} *.h)
  endforeach()
endif()

# Direct3D's headers are mingw-w64's, with fixes and additions, for Windows as well as natively.
set(RHW_DIRECT3D_HEADERS ${PROJECT_BINARY_DIR}/include/direct3d)
rhw_find_headers(RHW_MINGW_DIR d3dx9math.inl mingw-w64-common /usr/share/mingw-w64/include
                 /usr/x86_64-w64-mingw32/include /usr/x86_64-w64-mingw32/sys-root/mingw/include)
set(patterns d3d8*.h d3d9*.h d3dx9* d3d10*.h d3d11.h d3d11_*.h d3d11s*.h d3dcommon.h d3dcompiler.h d3d12shader.h dxgi*.h)
if(NOT WIN32)
  list(APPEND patterns _mingw_unicode.h pshpack*.h poppack.h)
endif()
list(TRANSFORM patterns PREPEND ${RHW_MINGW_DIR}/)
file(GLOB headers RELATIVE ${RHW_MINGW_DIR} ${patterns})
foreach(header IN LISTS headers)
  file(READ ${RHW_MINGW_DIR}/${header} text_of_${header})
  string(APPEND text_of_all "${text_of_${header}}")
endforeach()

function(rhw_fix_header header expression replacement)
  string(REGEX REPLACE "${expression}" "${replacement}" text "${text_of_${header}}")
  set(text_of_${header} "${text}" PARENT_SCOPE)
endfunction()
include(${CMAKE_CURRENT_LIST_DIR}/header_fixes.cmake)

# Includes additions/HEADER at the end of the package's header. Newer packages have some of the additions, so those test
# RHW_LACKS_<NAME>, which is defined here if none of the package's headers holds that name.
function(rhw_extend_header header additions)
  file(STRINGS ${additions} tests REGEX "^#ifdef RHW_LACKS_")
  list(TRANSFORM tests REPLACE "^#ifdef RHW_LACKS_" "")
  set(lines "")
  foreach(name IN LISTS tests)
    if(NOT text_of_all MATCHES "[^A-Za-z0-9_]${name}[^A-Za-z0-9_]")
      string(APPEND lines "#define RHW_LACKS_${name}\n")
    endif()
  endforeach()
  string(FIND "${text_of_${header}}" "#endif" guard_end REVERSE)
  string(SUBSTRING "${text_of_${header}}" 0 ${guard_end} text)
  set(text_of_${header} "${text}${lines}#include <additions/${header}>\n#endif\n" PARENT_SCOPE)
endfunction()

file(GLOB all_additions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/direct3d/additions/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${all_additions})
foreach(header IN LISTS headers)
  set(additions ${PROJECT_SOURCE_DIR}/include/direct3d/additions/${header})
  if(additions IN_LIST all_additions)
    rhw_extend_header(${header} ${additions})
  endif()
  # As system headers they raise no warnings in a program's build, and the additions may define a macro again.
  set(text "#pragma GCC system_header\n${text_of_${header}}")
  file(CONFIGURE OUTPUT ${RHW_DIRECT3D_HEADERS}/${header} CONTENT "@text@" @ONLY)
endforeach()

# What a program that uses rhw includes.
add_library(rhw_headers INTERFACE)
target_include_directories(rhw_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/direct3d>)
target_include_directories(rhw_headers SYSTEM INTERFACE $<BUILD_INTERFACE:${RHW_DIRECT3D_HEADERS}>)
if(NOT WIN32)
  target_include_directories(rhw_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/native>)
endif()

# What rhw's own code includes.
add_library(rhw_internal INTERFACE)
target_include_directories(rhw_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(rhw_internal SYSTEM INTERFACE ${RHW_PACKAGE_HEADERS})
target_compile_definitions(rhw_internal INTERFACE RHW_VERSION="${PROJECT_VERSION}"
                           $<$<BOOL:${WIN32}>:WIN32_LEAN_AND_MEAN>)
target_link_libraries(rhw_internal INTERFACE rhw_headers ${RHW_SYSTEM_LIBRARIES})
