# rhw_add_shader(<target> <source> PROFILE <profile> [ENTRY <name>] [OUTPUT <file>] [VARIABLE <name>]
#                [DEFINES <NAME[=TEXT]>...] [INCLUDES <folder>...] [OPTIONS <option>...])
#
# Compiles a shader when <target> is built, and again when it or a file that it includes changes. The output is
# <source's stem>_<entry>.cso in the current binary folder, unless OUTPUT names another. With VARIABLE it is a C header
# (.h) that defines an array of that name, and the target can include it.
function(rhw_add_shader target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "PROFILE;ENTRY;OUTPUT;VARIABLE" "DEFINES;INCLUDES;OPTIONS")
  if(NOT arg_PROFILE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rhw_add_shader takes a target, one source and PROFILE; it was given: ${ARGV}")
  endif()
  if(NOT arg_ENTRY)
    set(arg_ENTRY main)
  endif()
  if(arg_VARIABLE)
    set(writes -Vn ${arg_VARIABLE} -Fh)
    set(extension h)
  else()
    set(writes -Fo)
    set(extension cso)
  endif()
  cmake_path(ABSOLUTE_PATH source)
  if(NOT arg_OUTPUT)
    cmake_path(GET source STEM stem)
    set(arg_OUTPUT ${stem}_${arg_ENTRY}.${extension})
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE)
  cmake_path(GET arg_OUTPUT PARENT_PATH output_folder)
  file(MAKE_DIRECTORY ${output_folder})

  list(TRANSFORM arg_DEFINES PREPEND -D)
  foreach(folder IN LISTS arg_INCLUDES)
    cmake_path(ABSOLUTE_PATH folder)
    list(APPEND arg_OPTIONS -I${folder})
  endforeach()
  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND rhw::command fxc -T ${arg_PROFILE} -E ${arg_ENTRY} ${arg_DEFINES} ${arg_OPTIONS} ${writes} ${arg_OUTPUT}
            -MF ${arg_OUTPUT}.d ${source}
    DEPENDS ${source} rhw::command
    DEPFILE ${arg_OUTPUT}.d
    VERBATIM)
  target_sources(${target} PRIVATE ${arg_OUTPUT})
  if(arg_VARIABLE)
    target_include_directories(${target} PRIVATE ${output_folder})
  endif()
endfunction()
