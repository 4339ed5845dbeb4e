# Everything that builds, tests and packages nnfuzz. `./dev` installs each part when it is first
# wanted; a part runs from its "# part:" line to the next.
name: nnfuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  # part: fuzz
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - onnxruntime-cpp=1.24.2=*cpu  # only for its C header
  - libonnx=1.22
  # These three are the versions that LibTorch needs, so that adding it changes nothing built.
  - libabseil=20260526
  - libprotobuf=7.35.1
  - fmt=12.1
  - eigen
  - libboost-headers
  - giflib
  - libarchive
  - libhwy
  - libiconv
  - libjpeg-turbo
  - libpng
  - libtiff
  - libutf8proc
  - libwebp-base
  - libzip
  - zlib
  - zstd
  - libsqlite
  - xxhash
  - cli11
  - nlohmann_json
  - tomlplusplus
  - pugixml
  - yaml-cpp
  - python=3.11
  - pip
  # The ONNX Runtime that nnfuzz loads by default, and that its conda and CMake installs carry.
  - pip:
      - onnxruntime==1.32.0
  # part: learn
  - libtorch=2.13.0=cpu_mkl*
  # part: python
  - numpy
  # part: test
  - gtest
  - pytorch=2.13.0=cpu_mkl*
  - cloudpickle
  - onnx
  - python-flatbuffers  # for the tools in onnxruntime
  - matplotlib-base  # for the benchmarks' charts
  - pillow
  - timm
  - transformers
  - pytest
  - pytest-xdist
  # part: lint
  - clang-tools=22
  - clang-22  # the headers that clang-tidy needs
  - ruff
  - mypy
  # part: package
  - scikit-build-core
  - rattler-build
  - patchelf
  - wheel
