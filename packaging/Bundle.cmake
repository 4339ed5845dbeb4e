# ./dev keeps its environment inside the checkout. An install from there has to outlive both, so it
# takes its libraries along, into lib/nnfuzz/.
cmake_path(GET sqlite_LIBRARY PARENT_PATH libraries)
cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${libraries}" NORMALIZE inside)
option(NNFUZZ_BUNDLE "Install the environment's libraries with the programs" ${inside})
if(NOT NNFUZZ_BUNDLE OR SKBUILD)
  return()
endif()

foreach(program nnfuzz nnfuzz-learn)
  if(TARGET ${program})
    # Built with it too: CMake would pad the build's path with empty entries, each of which means
    # the working directory.
    set_target_properties(${program} PROPERTIES
      INSTALL_RPATH "$ORIGIN/../lib/nnfuzz" BUILD_WITH_INSTALL_RPATH ON)
    list(APPEND programs "$<TARGET_FILE:${program}>")
  endif()
endforeach()

install(CODE "set(programs [[${programs}]])\nset(libraries [[${libraries}]])" COMPONENT libraries)
install(CODE [[
  execute_process(COMMAND ldd ${programs} OUTPUT_VARIABLE linked COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\t\n ]+ =>" names "${linked}")
  list(TRANSFORM names REPLACE "(.+) =>" "${libraries}/\\1")
  # MKL loads its kernels by name, once it knows the CPU.
  if(linked MATCHES "libmkl")
    file(GLOB kernels "${libraries}/libmkl_avx*.so.*" "${libraries}/libmkl_def.so.*"
      "${libraries}/libmkl_mc*.so.*" "${libraries}/libmkl_vml_*.so.*")
  endif()
  list(REMOVE_DUPLICATES names)
  file(GLOB openmp "${libraries}/lib*omp*.so*")
  foreach(library IN LISTS names kernels)
    if(EXISTS "${library}")
      cmake_path(GET library FILENAME name)
      file(REAL_PATH "${library}" library)
      file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/nnfuzz" RENAME "${name}")
      # ldd lists a library once, though it may be wanted under two names, as OpenMP's is.
      foreach(alias IN LISTS openmp)
        file(REAL_PATH "${alias}" target)
        cmake_path(GET alias FILENAME other)
        list(FIND names "${alias}" listed)
        if(target STREQUAL library AND listed EQUAL -1)
          file(CREATE_LINK "${name}" "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/nnfuzz/${other}" SYMBOLIC)
        endif()
      endforeach()
    endif()
  endforeach()
]] COMPONENT libraries)
