# The code that `rhw run` puts into a program's processes: rhw_run.dll, and for --fixed-clock on Linux, librhw_run.so.

if(WIN32)
  add_library(rhw_run MODULE src/preload/dll_main.c)
  set_target_properties(rhw_run PROPERTIES PREFIX "")
  target_link_libraries(rhw_run PRIVATE rhw_modules advapi32)
  math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
  install(TARGETS rhw_run DESTINATION win${bits})
else()
  # It is loaded into shells and other programs that have no sanitizer's runtime, so it is compiled apart.
  add_library(rhw_run MODULE src/preload/main.c src/preload/fixed_clock.c src/base/system/run_state.c src/base/system/thread.c)
  target_link_libraries(rhw_run PRIVATE rhw_internal)
  target_compile_options(rhw_run PRIVATE -fno-sanitize=all -ftls-model=initial-exec)
  target_link_options(rhw_run PRIVATE -fno-sanitize=all)
  install(TARGETS rhw_run DESTINATION lib/rhw)
endif()
add_dependencies(rhw_command rhw_run)
