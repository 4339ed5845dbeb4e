# The environment's ONNX Runtime goes to lib/nnfuzz/, except in a wheel, which depends on that
# package. It is looked for when installing, since its version can change without CMake running.
if(NOT SKBUILD)
  install(CODE "set(environment [[${NNFUZZ_ENVIRONMENT_PREFIX}]])" COMPONENT nnfuzz)
  install(CODE [[
    file(GLOB found "${environment}/lib/python3*/site-packages/onnxruntime/capi/libonnxruntime.so*")
    if(found)
      list(GET found -1 library)
      cmake_path(GET library PARENT_PATH capi)
      set(folder "${CMAKE_INSTALL_PREFIX}/lib/nnfuzz")
      file(GLOB earlier "$ENV{DESTDIR}${folder}/libonnxruntime.so*")
      if(earlier)
        file(REMOVE ${earlier})
      endif()
      file(INSTALL "${library}" "${capi}/libonnxruntime_providers_shared.so" DESTINATION "${folder}"
        USE_SOURCE_PERMISSIONS)
      file(INSTALL "${capi}/../LICENSE" "${capi}/../ThirdPartyNotices.txt"
        DESTINATION "${folder}/onnxruntime-licence")
    else()
      message(WARNING "${environment}: has no onnxruntime package, so none is installed with "
        "nnfuzz; install it there with pip, or give nnfuzz --onnxruntime")
    endif()
  ]] COMPONENT nnfuzz)
endif()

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
