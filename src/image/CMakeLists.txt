nnfuzz_library(image PUBLIC nnfuzz_base
  PRIVATE external::utf8proc external::gif external::jpeg external::png external::tiff external::turbojpeg
    external::webp external::zlib hwy::hwy)
