# Compiler and linker flags. They hold for this directory and those below it, so a parent project never sees them.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(${RHW_OPTIMIZE} -Wall -Wextra -ffunction-sections -fdata-sections
                    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>")
add_link_options(LINKER:--gc-sections)
if(RHW_WERROR)
  add_compile_options(-Werror)
endif()

# A release never ends its program, so only the builds for testing assert.
if(NOT RHW_ASSERT AND NOT RHW_SANITIZE)
  add_compile_definitions(NDEBUG)
endif()

# Pictures have the same bits everywhere only without fused multiply-add and without x87, whatever CFLAGS holds.
add_compile_options(-fno-fast-math -ffp-contract=off -fno-math-errno)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  set(RHW_ISAS neon)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|i.86|x86)$")
  set(RHW_ISAS sse2 avx2 avx512)
  if(RHW_ONLY_ISA)
    set(RHW_ISAS ${RHW_ONLY_ISA})
    set_property(SOURCE src/base/system/cpu.c src/kernels/choose.c PROPERTY COMPILE_DEFINITIONS
                 RHW_ONLY_ISA="${RHW_ONLY_ISA}" RHW_ONLY_KERNELS=kernels_${RHW_ONLY_ISA})
  endif()
  if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    # 32-bit Windows programs call us with a stack that is aligned to four bytes only.
    add_compile_options(-msse2 -mfpmath=sse -mstackrealign)
  endif()
else()
  message(FATAL_ERROR "rhw runs on x86 and ARM64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(RHW_FLAGS_avx2 -mavx2 -mbmi -mbmi2 -mf16c -mpopcnt)
set(RHW_FLAGS_avx512 ${RHW_FLAGS_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # GCC 12 rejects ?: between a may_alias vector and a plain one, so it is told that everything may alias instead.
  add_compile_options(-fno-strict-aliasing $<$<COMPILE_LANGUAGE:C>:-Dmay_alias=>)
endif()

if(RHW_SANITIZE)
  add_compile_options(-fsanitize=${RHW_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RHW_SANITIZE})
  # COM objects are C structs to C++, and one function serves interfaces that differ in the type of `this`.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=vptr> $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()
if(RHW_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(WIN32)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "Build for Windows with Clang (make windows): GCC misaligns AVX values on its stack")
  endif()
  add_link_options(-static)
  set(RHW_SYSTEM_LIBRARIES user32 gdi32)
else()
  add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
  find_package(Threads REQUIRED)
  set(RHW_SYSTEM_LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})
endif()
