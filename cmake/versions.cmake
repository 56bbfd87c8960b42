# The older names of D3DX and the compiler. src/versions/versions.h explains them.

add_library(versions_entry OBJECT src/versions/entry.c)

# Writes a C file that has `code` and makes its DLL forward exports. Each further argument is NAME=DLL.NAME. They go to
# the linker as directives: in a .def file, lld 19 puts an underscore before a 32-bit DLL's name.
function(rhw_write_forwarders file code)
  list(JOIN ARGN " -export:" forwarders)
  file(CONFIGURE OUTPUT ${file} CONTENT [[
@code@
__asm__(".section .drectve\n.ascii \" -export:@forwarders@\"\n.text");
]] @ONLY)
endfunction()

# rhw_add_versions(<family> <first> <last> <newest> [<rule>...])
#
# Adds FAMILY_FIRST.dll to FAMILY_LAST.dll. Each forwards every export of FAMILY_NEWEST.dll, except as the rules say:
#   "NAME FROM-TO"                 Only those versions have the export.
#   "NAME FROM-TO .OTHER"          In those versions it forwards to another name.
#   "NAME FROM-TO function"        In those versions it is a function in src/versions/FAMILY.c.
# A name that has rules is exported only by the versions that they cover.
function(rhw_add_versions family first last newest)
  set(export_list ${PROJECT_SOURCE_DIR}/src/${family}/${family}_${newest}.def)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${export_list})
  file(STRINGS ${export_list} plain REGEX "^(D3D|Debug)")
  list(TRANSFORM plain REPLACE "^([A-Za-z0-9_]+).*" "\\1")
  list(TRANSFORM ARGN REPLACE " .*" "" OUTPUT_VARIABLE ruled)
  list(REMOVE_ITEM plain "" ${ruled})
  list(TRANSFORM plain REPLACE "(.+)" "\\1=${family}_${newest}.\\1")

  set(code ${PROJECT_SOURCE_DIR}/src/versions/${family}.c)
  if(EXISTS ${code})
    add_library(${family}_versions OBJECT ${code})
    target_link_libraries(${family}_versions PUBLIC rhw_internal ${family}_${newest})
  endif()

  foreach(version RANGE ${first} ${last})
    set(exports "${plain}")
    foreach(rule IN LISTS ARGN)
      string(REGEX MATCH "^([^ ]+) ([0-9]+)-([0-9]+) *(.*)$" _ "${rule}")
      if(version LESS CMAKE_MATCH_2 OR version GREATER CMAKE_MATCH_3)
        continue()
      endif()
      set(name ${CMAKE_MATCH_1})
      set(target "${CMAKE_MATCH_4}")
      if(NOT target)
        set(target .${name})
      endif()
      string(REGEX REPLACE "^\\." "${family}_${newest}." target ${target})
      list(APPEND exports ${name}=${target})
    endforeach()

    set(forwarders ${exports})
    list(FILTER forwarders INCLUDE REGEX "\\.")
    list(FILTER exports EXCLUDE REGEX "\\.")
    list(JOIN exports "\n" exports)

    set(dll ${family}_${version})
    set(stem ${PROJECT_BINARY_DIR}/versions/${dll})
    file(CONFIGURE OUTPUT ${stem}.def CONTENT "EXPORTS\n${exports}")
    rhw_write_forwarders(${stem}.c "const unsigned dll_version = ${version};" ${forwarders})
    add_library(${dll}_dll MODULE ${stem}.def ${stem}.c)
    set_target_properties(${dll}_dll PROPERTIES OUTPUT_NAME ${dll} PREFIX "")
    target_link_libraries(${dll}_dll PRIVATE versions_entry $<TARGET_NAME_IF_EXISTS:${family}_versions>)
    target_link_options(${dll}_dll PRIVATE -nostartfiles -s LINKER:--enable-stdcall-fixup)
    list(APPEND RHW_DLLS ${dll}_dll)
  endforeach()
  set(RHW_DLLS ${RHW_DLLS} PARENT_SCOPE)
endfunction()

# d3d10_1.dll creates its own devices, and leaves all else to d3d10.dll.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/d3d10/d3d10.def)
file(STRINGS src/d3d10/d3d10.def forwarders REGEX "^(D3D|Revert)")
list(TRANSFORM forwarders REPLACE "^([A-Za-z0-9_]+).*" "\\1=d3d10.\\1")
list(FILTER forwarders EXCLUDE REGEX "CreateDevice")
rhw_write_forwarders(${PROJECT_BINARY_DIR}/versions/d3d10_1.c "" ${forwarders})
target_sources(d3d10_1_dll PRIVATE ${PROJECT_BINARY_DIR}/versions/d3d10_1.c)

foreach(form "" Ex FromFileA FromFileW FromFileExA FromFileExW FromResourceA FromResourceW FromResourceExA
             FromResourceExW)
  list(APPEND effect_rules "D3DXCreateEffect${form} 24-26 old_D3DXCreateEffect${form}" "D3DXCreateEffect${form} 27-42")
endforeach()
foreach(form "" FromFileA FromFileW FromResourceA FromResourceW)
  list(APPEND fragment_rules "D3DXGatherFragments${form} 24-41")
endforeach()

rhw_add_versions(d3dx9 24 42 43
  ${effect_rules}
  ${fragment_rules}
  "D3DXCheckVersion 24-42 check_version"
  "D3DXCpuOptimizations 24-30 cpu_optimizations"
  "D3DXCreateFragmentLinker 24-41"
  "D3DXCreateFragmentLinkerEx 36-41"
  "D3DXGetTargetDescByName 24-30"
  "D3DXGetTargetDescByVersion 24-30")

foreach(stem Compile CreateEffect CreateEffectPool)
  foreach(form FromFileA FromFileW FromResourceA FromResourceW FromMemory)
    list(APPEND compiling_calls D3DX10${stem}${form})
  endforeach()
endforeach()
foreach(name ${compiling_calls} D3DX10CreateAsyncCompilerProcessor D3DX10CreateAsyncEffectCreateProcessor
             D3DX10CreateAsyncEffectPoolCreateProcessor)
  list(APPEND compiling_rules "${name} 33-36 old_${name}" "${name} 37-42")
endforeach()

rhw_add_versions(d3dx10 33 42 43
  ${compiling_rules}
  "D3DX10CheckVersion 33-42 check_version"
  "D3DX10DisassembleEffect 33-39 d3d10.D3D10DisassembleEffect"
  "D3DX10DisassembleShader 33-39 d3d10.D3D10DisassembleShader"
  "D3DX10GetDriverLevel 33-37 driver_level"
  "D3DX10ReflectShader 33-39 d3d10.D3D10ReflectShader")

rhw_add_versions(d3dx11 42 42 43 "D3DX11CheckVersion 42-42 check_version")

rhw_add_versions(d3dcompiler 33 46 47
  "D3DAssemble 41-46"
  "D3DCompile 40-46"
  "D3DCompile2 44-46"
  "D3DCompileFromFile 44-46"
  "D3DCompileFromMemory 33-36 compile_old_language"
  "D3DCompileFromMemory 37-39 .D3DCompile"
  "D3DCompressShaders 43-46"
  "D3DCreateBlob 43-46"
  "D3DCreateFunctionLinkingGraph 47-47"
  "D3DCreateLinker 47-47"
  "D3DDecompressShaders 43-46"
  "D3DDisassemble 40-46"
  "D3DDisassemble10Effect 40-46"
  "D3DDisassemble11Trace 44-46"
  "D3DDisassembleCode 33-39 .D3DDisassemble"
  "D3DDisassembleEffect 33-39 .D3DDisassemble10Effect"
  "D3DDisassembleRegion 44-46"
  "D3DGetBlobPart 43-46"
  "D3DGetCodeDebugInfo 33-39 .D3DGetDebugInfo"
  "D3DGetDebugInfo 40-46"
  "D3DGetTraceInstructionOffsets 44-46"
  "D3DLoadModule 47-47"
  "D3DPreprocess 40-46"
  "D3DPreprocessFromMemory 33-39 .D3DPreprocess"
  "D3DReadFileToBlob 44-46"
  "D3DReflect 40-46 reflect"
  "D3DReflectCode 33-39 reflect_code"
  "D3DReflectLibrary 47-47"
  "D3DReturnFailure1 38-46"
  "D3DSetBlobPart 44-46"
  "D3DStripShader 40-46"
  "D3DWriteBlobToFile 44-46")
