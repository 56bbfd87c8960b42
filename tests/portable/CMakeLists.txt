# Programs that use only the public API, so that every build runs the same tests. The native build's CTest runs the
# other builds' programs too, under Wine and qemu-user.

add_executable(rules rules.c)
add_executable(same_bits same_bits.c random_state.c random_shaders.c random_d3d11.c)
add_executable(matrices matrices.c)
target_link_libraries(matrices PRIVATE kit)
target_link_libraries(rules PRIVATE kit)
target_link_libraries(same_bits PRIVATE kit)
if(WIN32)
  add_executable(window window.c)
  target_link_libraries(window PRIVATE kit)
  add_library(lifetime_plugin MODULE lifetime.c)
  set_target_properties(lifetime_plugin PROPERTIES PREFIX "" COMPILE_DEFINITIONS PLUGIN)
  target_link_libraries(lifetime_plugin PRIVATE kit)
  add_executable(lifetime lifetime.c)
  target_link_libraries(lifetime PRIVATE kit)
  add_executable(versions versions.c)
  target_link_libraries(versions PRIVATE kit rhw_headers)
endif()
if(CMAKE_CROSSCOMPILING AND NOT WIN32)
  target_compile_definitions(same_bits PRIVATE THINNING=3) # It runs under an emulator.
endif()
if(CMAKE_CROSSCOMPILING)
  return()
endif()

if(RHW_SANITIZE STREQUAL "thread")
  target_compile_definitions(same_bits PRIVATE THINNING=11)
elseif(RHW_SANITIZE)
  target_compile_definitions(same_bits PRIVATE THINNING=3)
endif()

add_test(NAME rules_native COMMAND rules)
add_test(NAME matrices_native COMMAND matrices)

# Every build must give the stored hashes. `make hashes` renews them.
set(hashes ${CMAKE_CURRENT_SOURCE_DIR}/same_bits.txt)

# The arguments after `settings` start same_bits.
function(rhw_add_same_bits name mode settings)
  add_test(NAME same_bits_${name} COMMAND ${ARGN} ${mode} ${hashes})
  # rhw falls back from an instruction set that the processor lacks, and says so.
  set_tests_properties(same_bits_${name} PROPERTIES ENVIRONMENT "${settings}"
                                                    SKIP_REGULAR_EXPRESSION "RHW_ISA=[a-z0-9]+ is ignored")
endfunction()

rhw_add_same_bits(7_threads compare "RHW_THREADS=7;RHW_JIT=1" same_bits)
if(RHW_SANITIZE STREQUAL "thread")
  return()
endif()
rhw_add_same_bits(1_thread compare "RHW_THREADS=1;RHW_JIT=0" same_bits)
rhw_add_same_bits(odd_float_mode compare-odd "RHW_THREADS=2;RHW_JIT=1" same_bits)
foreach(isa IN LISTS RHW_ISAS)
  rhw_add_same_bits(${isa} compare "RHW_ISA=${isa};RHW_THREADS=2" same_bits)
endforeach()
if(NOT RHW_TEST_PRODUCTS)
  return()
endif()

set(qemu qemu-aarch64 -L /usr/aarch64-linux-gnu)
set(programs ${PROJECT_BINARY_DIR}/arm64/tests/portable)
add_test(NAME rules_arm64 COMMAND ${qemu} ${programs}/rules)
rhw_add_same_bits(arm64 compare-odd RHW_THREADS=2 ${qemu} ${programs}/same_bits)

foreach(windows win64 win32)
  set(wine ${CMAKE_CURRENT_SOURCE_DIR}/under-wine ${PROJECT_BINARY_DIR}/${windows})
  add_test(NAME rules_${windows} COMMAND ${wine} tests/portable/rules.exe)
  add_test(NAME matrices_${windows} COMMAND ${wine} tests/portable/matrices.exe)
  add_test(NAME window_${windows} COMMAND ${wine} tests/portable/window.exe)
  add_test(NAME lifetime_${windows} COMMAND ${wine} tests/portable/lifetime.exe)
  set_tests_properties(lifetime_${windows} PROPERTIES PASS_REGULAR_EXPRESSION "released.*released")
  add_test(NAME versions_${windows} COMMAND ${wine} tests/portable/versions.exe)
  add_test(NAME info_${windows} COMMAND ${wine} rhw.exe info)
  set_tests_properties(info_${windows} PROPERTIES PASS_REGULAR_EXPRESSION "version: ${PROJECT_VERSION}.*threads: ")
  rhw_add_same_bits(${windows} compare-odd "RHW_THREADS=3;RHW_JIT=1" ${wine} tests/portable/same_bits.exe)
  set_tests_properties(rules_${windows} matrices_${windows} window_${windows} info_${windows}
                       same_bits_${windows} versions_${windows} lifetime_${windows} PROPERTIES RESOURCE_LOCK wine TIMEOUT 300)
  add_test(NAME imports_${windows} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-imports ${PROJECT_BINARY_DIR}/${windows})
endforeach()
