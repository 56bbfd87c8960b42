# Toolchain of every preset: Clang 19 where it exists, else the system's Clang. RHW_TARGET names a cross target.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RHW_TARGET)
set(unused ${CMAKE_TOOLCHAIN_FILE}) # Unless it is read, CMake warns about it on every run after the first.
find_program(CMAKE_C_COMPILER NAMES clang-19 clang REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES clang++-19 clang++)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
endforeach()

if(RHW_TARGET)
  string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${RHW_TARGET})
  set(CMAKE_C_COMPILER_TARGET ${RHW_TARGET})
  set(CMAKE_CXX_COMPILER_TARGET ${RHW_TARGET})
  if(RHW_TARGET MATCHES mingw)
    set(CMAKE_SYSTEM_NAME Windows)
    set(CMAKE_RC_COMPILER ${RHW_TARGET}-windres)
  else()
    set(CMAKE_SYSTEM_NAME Linux)
  endif()
endif()
