# What `cmake --install` puts under the prefix. The installed tree can be moved.

# The DLLs and rhw.exe of another build, if `make windows` has made them.
function(rhw_install_windows build destination)
  install(CODE "file(GLOB files \"${build}/*.dll\" \"${build}/rhw.exe\")
    if(files)
      file(INSTALL \${files} DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${destination}\")
    endif()")
endfunction()

if(WIN32)
  math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
  install(TARGETS ${RHW_DLLS} rhw_command DESTINATION win${bits})
  if(bits EQUAL 64)
    rhw_install_windows(${PROJECT_BINARY_DIR}/../win32 win32)
  endif()
  install(FILES include/rhw.h TYPE INCLUDE)
  install(FILES LICENSE README.md CHANGELOG.md DESTINATION .)
  install(DIRECTORY docs DESTINATION . PATTERN rhw.1 EXCLUDE)
  return()
endif()

rhw_install_windows(${PROJECT_BINARY_DIR}/win64 lib/rhw/win64)
rhw_install_windows(${PROJECT_BINARY_DIR}/win32 lib/rhw/win32)
install(FILES docs/rhw.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs TYPE DOC PATTERN rhw.1 EXCLUDE)

# The headers get a folder of their own: a windows.h on every program's search path would mislead other projects.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/rhw)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rhw)
install(FILES include/rhw.h DESTINATION ${header_folder})
install(DIRECTORY include/native/ include/direct3d/ ${RHW_DIRECT3D_HEADERS}/ DESTINATION ${header_folder})
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(TARGETS ${RHW_LIBRARIES} rhw_headers rhw_command EXPORT rhw INCLUDES DESTINATION ${header_folder})
install(EXPORT rhw NAMESPACE rhw:: FILE rhw-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/rhw-config.cmake cmake/rhw-shaders.cmake DESTINATION ${package_folder})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(rhw-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/rhw-config-version.cmake DESTINATION ${package_folder})

foreach(name IN LISTS RHW_LIBRARIES)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
