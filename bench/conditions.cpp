// Times the conditions on one thread: nnfuzz-conditions DATA SECONDS NAME...
// Prints a line for each, with its milliseconds an image over severities 1 to 5.
#include "transform/conditions.h"

#include <fmt/format.h>

#include "base/stopwatch.h"
#include "data/dataset.h"
#include "transform/renderer.h"

int main(int argc, char** argv) {
  using namespace nnfuzz;
  if (argc < 4) return 2;
  WorkerPool pool(1);
  Console console(true);
  const Images images = load_data(argv[1], {}, pool, console).samples.images;
  Renderer renderer(images.shape);
  std::vector<uint8_t> out(images.shape.size());
  for (const char* name : std::span(argv + 3, argv + argc)) {
    const Transform* condition = find_condition(name);
    if (condition == nullptr) return 2;
    const Stopwatch clock;
    uint32_t done = 0;
    for (; done % 5 != 0 || clock.seconds() < std::stod(argv[2]); ++done) {
      renderer.apply(swept_step(*condition, 100 * (1 + done % 5), 0, done), {},
                     images[done % images.count()], out);
    }
    fmt::print("{}\n", 1000 * clock.seconds() / done);
  }
}
