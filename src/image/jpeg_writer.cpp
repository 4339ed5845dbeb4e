// Encodes JPEG; see codec.h.
#include <turbojpeg.h>

#include <memory>

#include "base/error.h"
#include "image/codec.h"

namespace nnfuzz {

std::string encode_jpeg(Shape shape, ConstPixels pixels, int quality) {
  const std::unique_ptr<void, decltype(&tj3Destroy)> writer(tj3Init(TJINIT_COMPRESS), tj3Destroy);
  const bool grey = shape.channels == 1;
  tj3Set(writer.get(), TJPARAM_QUALITY, quality);
  tj3Set(writer.get(), TJPARAM_SUBSAMP, grey ? TJSAMP_GRAY : TJSAMP_420);
  unsigned char* bytes = nullptr;
  size_t size = 0;
  const int status = tj3Compress8(writer.get(), pixels.data(), shape.width, 0, shape.height,
                                  grey ? TJPF_GRAY : TJPF_RGB, &bytes, &size);
  const std::unique_ptr<unsigned char, decltype(&tj3Free)> file(bytes, tj3Free);
  if (status != 0) throw IoError("cannot encode a {} image as JPEG", shape.text());
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace nnfuzz
