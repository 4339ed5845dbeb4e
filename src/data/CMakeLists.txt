nnfuzz_library(data PUBLIC nnfuzz_image
  PRIVATE absl::strings absl::time hwy::hwy external::archive external::utf8proc external::zip external::zlib
    pugixml::pugixml)
