"""Faulty and harmless copies of real models, made with Pillow, NumPy and ONNX alone."""
