# The program through which `compare` calls a compiler: rhw's in a native build, and any DLL's in a Windows build.
if(WIN32)
  add_executable(compile_server server.c)
  target_link_libraries(compile_server PRIVATE rhw_internal)
else()
  add_executable(compile_server server.c judge.c ../support/shader_run.c ../support/shader_world.c)
  target_include_directories(compile_server PRIVATE ..)
  target_link_libraries(compile_server PRIVATE rhw_modules m)
endif()
