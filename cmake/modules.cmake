# Each folder of src/ is a module, made of every C file in it.

include(${CMAKE_CURRENT_LIST_DIR}/module_uses.cmake)
set(RHW_FRONT_ENDS d3d8 d3d9 dxgi d3d11 d3dcompiler d3d10 d3dx8 d3dx9 d3dx10 d3dx11)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.h)
add_custom_command(
  OUTPUT check_includes.stamp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src
          -P ${CMAKE_CURRENT_LIST_DIR}/check_includes.cmake
  COMMAND ${CMAKE_COMMAND} -E touch check_includes.stamp
  DEPENDS ${sources} ${CMAKE_CURRENT_LIST_DIR}/module_uses.cmake ${CMAKE_CURRENT_LIST_DIR}/check_includes.cmake
  COMMENT "Checking the modules' includes"
  VERBATIM)
add_custom_target(rhw_check_includes DEPENDS check_includes.stamp)

# Every module in one archive: whatever links it takes only what it uses.
add_library(rhw_modules STATIC)
target_link_libraries(rhw_modules PUBLIC rhw_internal)
add_dependencies(rhw_modules rhw_check_includes)

function(rhw_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE rhw_internal)
  target_sources(rhw_modules PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

list(FILTER sources INCLUDE REGEX "\\.c$")
foreach(source IN LISTS sources)
  file(RELATIVE_PATH source ${PROJECT_SOURCE_DIR} ${source})
  if(source MATCHES "^src/kernels/simd/")
    list(APPEND simd_sources ${source})
  elseif(source MATCHES "^src/versions/")
    continue() # These call the newest DLLs, so they stay out of the archive that those are made from.
  elseif(source MATCHES "^src/([^/]+)/(dll_)?main\\.c$")
    set(RHW_MAIN_${CMAKE_MATCH_1} ${source}) # An entry point belongs to one product, never to the archive.
  elseif(source MATCHES "^src/([^/]+)/")
    list(APPEND ${CMAKE_MATCH_1}_sources ${source})
  endif()
endforeach()

foreach(module IN LISTS RHW_MODULES)
  if(NOT ${module}_sources)
    continue()
  endif()
  rhw_add_objects(rhw_${module} ${${module}_sources})
  if(module IN_LIST RHW_UNOPTIMIZED)
    target_compile_options(rhw_${module} PRIVATE -O0)
  endif()
  if(module IN_LIST RHW_FRONT_ENDS AND NOT WIN32)
    # A version script can hide a symbol but cannot reveal one, so here it is the script that does the hiding.
    set_target_properties(rhw_${module} PROPERTIES C_VISIBILITY_PRESET default)
    target_compile_options(rhw_${module} PRIVATE -fno-semantic-interposition)
  endif()
endforeach()

if(NOT WIN32)
  file(GLOB page_files CONFIGURE_DEPENDS src/viewer/page/*)
  add_custom_command(
    OUTPUT page_files.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=page_files.c -P ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
    DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
    COMMENT "Embedding the viewer's page"
    VERBATIM)
  rhw_add_objects(rhw_viewer_page ${CMAKE_CURRENT_BINARY_DIR}/page_files.c)
endif()

# Parsing the system's headers takes about as long as compiling a file's own code, so the larger modules parse them once.
target_precompile_headers(rhw_bytecode PRIVATE src/base/com.h <d3dcompiler.h>)
target_precompile_headers(rhw_hlsl PRIVATE src/base/com.h <d3dcommon.h>)
target_precompile_headers(rhw_d3d9 PRIVATE src/base/com.h <d3d9.h>)
target_precompile_headers(rhw_d3dx9 PRIVATE src/base/com.h <d3dx9.h>)
# The missing functions are defined with other types than the headers give them.
set_property(SOURCE src/d3dx9/missing.c PROPERTY SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(rhw_d3d11 PRIVATE src/base/com.h <d3d11_4.h>)
target_precompile_headers(rhw_d3dx11 PRIVATE src/base/com.h <d3d11.h>)
target_precompile_headers(rhw_d3dx10 PRIVATE src/base/com.h <d3dx9.h> <d3d11.h>)
if(WIN32)
  foreach(module d3d8 dxgi d3dcompiler d3d10 image)
    target_precompile_headers(rhw_${module} PRIVATE src/base/com.h <objbase.h>)
  endforeach()
endif()

if(simd_sources)
  set(kernel_optimization -O2)
  if(RHW_SANITIZE)
    set(kernel_optimization -O1)
  endif()
  foreach(isa IN LISTS RHW_ISAS)
    rhw_add_objects(rhw_kernels_${isa} ${simd_sources})
    target_compile_definitions(rhw_kernels_${isa} PRIVATE RHW_ISA=${isa})
    target_precompile_headers(rhw_kernels_${isa} PRIVATE src/base/simd.h)
    # The kernels say for themselves what is a vector; packing their scalars as well makes them slower.
    target_compile_options(rhw_kernels_${isa} PRIVATE ${RHW_FLAGS_${isa}} -fno-tree-slp-vectorize)
    target_compile_options(rhw_kernels_${isa} PRIVATE ${kernel_optimization})
    if(RHW_SANITIZE MATCHES undefined AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
      # A failed check raises SIGILL here, since calls that report each one would make the build minutes longer.
      target_compile_options(rhw_kernels_${isa} PRIVATE -fsanitize-trap=undefined)
      # The checks would make this one huge function take ten times as long to compile.
      set_property(SOURCE src/kernels/simd/shader/arithmetic.c PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)
      set_property(SOURCE src/kernels/simd/shader/arithmetic.c PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endif()
