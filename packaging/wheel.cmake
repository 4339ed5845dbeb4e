# Included in a build that pip starts.

# Take the libraries from the environment that is installed into, whether or not it is activated.
get_filename_component(environment "${Python_EXECUTABLE}/../.." ABSOLUTE)
if(IS_DIRECTORY "${environment}/conda-meta")
  list(APPEND CMAKE_PREFIX_PATH "${environment}")
endif()

# pip builds in a new folder each time, so ccache has to go by relative paths.
find_program(ccache ccache)
if(ccache AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${ccache}")
endif()
