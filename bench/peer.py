"""Times `imagecorruptions` as nnfuzz-conditions does ours: peer.py DATA SECONDS NAME...

It runs in an environment of its own, since the package needs an older NumPy."""

import sys
import time
from typing import Any

import cv2
import imagecorruptions
import numpy as np
from skimage.filters import gaussian


def old_gaussian(*arguments: Any, multichannel: bool = False, **options: Any) -> Any:
    return gaussian(*arguments, channel_axis=-1 if multichannel else None, **options)


def main() -> None:
    cv2.setNumThreads(1)
    imagecorruptions.corruptions.gaussian = old_gaussian
    images = np.load(sys.argv[1])["x"]
    for name in sys.argv[3:]:
        imagecorruptions.corrupt(images[0], 1, name)
        start, done = time.perf_counter(), 0
        while done % 5 or time.perf_counter() - start < float(sys.argv[2]):
            imagecorruptions.corrupt(images[done % len(images)], 1 + done % 5, name)
            done += 1
        print(1000 * (time.perf_counter() - start) / done)


if __name__ == "__main__":
    main()
