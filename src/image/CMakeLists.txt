nnfuzz_library(image PUBLIC nnfuzz_base
  PRIVATE external::gif external::jpeg external::png external::tiff external::turbojpeg
    external::webp external::zlib hwy::hwy)
