nnfuzz_library(image PUBLIC nnfuzz_base
  PRIVATE hwy::hwy external::jpeg external::png external::webp TEST hwy::hwy)
