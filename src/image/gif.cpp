// The first frame of a GIF file.
#include <gif_lib.h>
#include <memory>

#include "base/error.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

void check_gif(int status) {
  if (status == GIF_ERROR) throw InputError("is a damaged GIF image");
}

int read_gif(GifFileType* gif, GifByteType* out, int size) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const size_t count = rest.copy(reinterpret_cast<char*>(out), size);
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

// Reads up to its pixels, and gives its transparent index, or -1.
int find_first_frame(GifFileType& gif) {
  GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
  while (true) {
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    check_gif(DGifGetRecordType(&gif, &type));
    if (type != EXTENSION_RECORD_TYPE) {
      check_gif(type == IMAGE_DESC_RECORD_TYPE ? DGifGetImageDesc(&gif) : GIF_ERROR);
      return control.TransparentColor;
    }
    int code = 0;
    GifByteType* block = nullptr;
    check_gif(DGifGetExtension(&gif, &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(block[0], block + 1, &control);
    while (block != nullptr) check_gif(DGifGetExtensionNext(&gif, &block));
  }
}

}  // namespace

Image decode_gif(std::string_view bytes) {
  int error = 0;
  const std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif(
      DGifOpen(&bytes, read_gif, &error), [](GifFileType* file) { DGifCloseFile(file, nullptr); });
  check_gif(gif ? GIF_OK : GIF_ERROR);
  const int transparent = find_first_frame(*gif);
  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  check_gif(palette != nullptr && frame.Width > 0 ? GIF_OK : GIF_ERROR);
  const std::span colours(palette->Colors, palette->ColorCount);
  const bool grey = std::ranges::all_of(
      colours, [](GifColorType c) { return c.Red == c.Green && c.Red == c.Blue; });
  Image image = blank_image(std::max(gif->SHeight, frame.Top + frame.Height),
                            std::max(gif->SWidth, frame.Left + frame.Width), grey ? 1 : 3);

  std::vector<GifPixelType> indices(image.pixels.size() / image.shape.channels,
                                    std::max(transparent, 0));
  const auto read_rows = [&](int first, int step) {
    for (int y = first; y < frame.Height; y += step) {
      const size_t start = static_cast<size_t>(frame.Top + y) * image.shape.width + frame.Left;
      check_gif(DGifGetLine(gif.get(), &indices[start], frame.Width));
    }
  };
  read_rows(0, frame.Interlace ? 8 : 1);
  for (int first = 4; frame.Interlace && first > 0; first /= 2) read_rows(first, 2 * first);

  uint8_t* out = image.pixels.data();
  for (const GifPixelType index : indices) {
    const GifColorType colour = index < colours.size() ? colours[index] : GifColorType{};
    *out++ = colour.Red;
    if (grey) continue;
    *out++ = colour.Green;
    *out++ = colour.Blue;
  }
  return image;
}

}  // namespace nnfuzz
