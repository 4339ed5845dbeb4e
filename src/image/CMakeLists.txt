nnfuzz_library(image PUBLIC nnfuzz_base
  PRIVATE external::jpeg external::png external::webp external::zlib)
