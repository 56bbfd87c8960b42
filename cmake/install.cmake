# What `cmake --install` puts under the prefix. The installed tree can be moved.

if(WIN32)
  install(TARGETS ${RHW_DLLS} rhw_command DESTINATION ${CMAKE_INSTALL_BINDIR})
  install(FILES include/rhw.h TYPE INCLUDE)
  return()
endif()

# The headers get a folder of their own: a windows.h on every program's search path would mislead other projects.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/rhw)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rhw)
install(FILES include/rhw.h DESTINATION ${header_folder})
install(DIRECTORY include/native/ ${RHW_DIRECT3D_HEADERS}/ DESTINATION ${header_folder})
install(FILES LICENSE TYPE DOC)
install(TARGETS rhw rhw_headers rhw_command EXPORT rhw INCLUDES DESTINATION ${header_folder})
install(EXPORT rhw NAMESPACE rhw:: FILE rhw-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/rhw-config.cmake cmake/rhw-shaders.cmake DESTINATION ${package_folder})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(rhw-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/rhw-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/rhw)
configure_file(cmake/rhw.pc.in rhw.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rhw.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
