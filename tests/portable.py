"""Small models that find the coloured squares, each saved for ONNX Runtime, OpenVINO or LiteRT."""

import functools
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

import flatbuffers
import numpy as np
import onnx
from facilities import runtimes_python
from flatbuffers import flexbuffers
from graphs import node, save, tensor

HEIGHT, WIDTH = 48, 64
CELLS = 64  # at strides 8, 16 and 32


class Network:
    """Takes one NHWC image from 0 to 1, or of bytes."""

    def __init__(self, kind="float32"):
        self.nodes, self.constants, self.inputs, self.outputs = [], {}, [], []
        image = self.take("image", [1, HEIGHT, WIDTH, 3], kind)
        pixels = self.op("Div", image, 255.0) if kind == "uint8" else image
        grey = self.op("Div", self.op("ReduceSum", pixels, [3]), 3.0)
        # A logit for each pixel and colour.
        self.tint = self.op("Mul", self.op("Sub", self.op("Sub", pixels, grey), 0.15), 100.0)

    def take(self, name, dims, kind="float32"):
        number = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self.inputs.append(tensor(name, dims, number))
        return name if kind == "float32" else self.op("Cast", name, to=onnx.TensorProto.FLOAT)

    def op(self, kind, *operands, **attributes):
        names = [one if isinstance(one, str) else self.constant(one) for one in operands]
        self.nodes.append(node(kind, names, [f"made{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, values):
        values, name = np.asarray(values), f"constant{len(self.constants)}"
        self.constants[name] = np.float32(values) if values.dtype.kind == "f" else values
        return name

    def give(self, **outputs):
        self.outputs = [*outputs]
        for each in self.nodes:
            for names in (each.input, each.output):
                names[:] = [{v: k for k, v in outputs.items()}.get(name, name) for name in names]
        return self

    def total(self, weights=1.0):
        """Over the pixels of each colour, as 1 x 3 x 1."""
        weighted = self.op("Mul", self.op("Sigmoid", self.tint), weights)
        return self.op("Reshape", self.op("ReduceSum", weighted, [1, 2]), [1, 3, 1])

    def logits(self):
        """Whether there is a square of each colour, as 1 x 3 x 1."""
        return self.op("Sub", self.op("Div", self.total(), 20.0), 4.0)

    def boxes(self):
        """The centre and size of each colour's square, as shares of the image: 1 x 3 x 4."""
        area = self.op("Add", self.total(), 0.01)
        down, across = np.mgrid[:HEIGHT, :WIDTH][:, None, :, :, None] + 0.5
        centre = [self.op("Div", self.total(places), area) for places in (across, down)]
        pixels = self.op("Concat", *centre, *[self.op("Sqrt", area)] * 2, axis=2)
        return self.op("Div", pixels, np.float32([WIDTH, HEIGHT] * 2))

    def corners(self):
        halves = [[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]
        return self.op("MatMul", self.boxes(), halves)

    def scores(self):
        return self.op("Mul", self.op("Sigmoid", self.logits()), np.eye(3)[None])

    def yolov8(self, sizes=1.0):
        rows = self.op("Concat", self.op("Mul", self.boxes(), sizes), self.scores(), axis=2)
        padded = self.op("Concat", rows, np.zeros((1, CELLS - 3, 7)), axis=1)
        return self.op("Transpose", padded, perm=[0, 2, 1])

    def mask_logits(self):
        return self.op("Concat", np.zeros((1, HEIGHT, WIDTH, 1)), self.tint, axis=3)

    def save(self, path, **options):
        """In the format that the ending names."""
        source = Path(path).with_suffix(".onnx")
        ends = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        save(source, self.nodes, self.inputs, ends, **self.constants)
        model = onnx.shape_inference.infer_shapes(onnx.load(source), strict_mode=True)
        onnx.helper.set_model_props(model, options.pop("metadata", {}))
        onnx.save(model, source)
        if path.endswith(".xml"):
            to_openvino(source, path, **options)
        elif path.endswith(".tflite"):
            LiteRtWriter(model.graph).save(path, **options)
        elif path.endswith(".ort"):
            import onnxruntime

            settings = onnxruntime.SessionOptions()
            settings.optimized_model_filepath = path
            settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            onnxruntime.InferenceSession(source, settings)
        return path


def to_openvino(source, path, **model_info):
    script = f"""
import sys
sys.modules["openvino_telemetry"] = None
import openvino
model = openvino.Core().read_model({str(source)!r})
for key, value in {model_info!r}.items():
    model.set_rt_info(value, ["model_info", key])
openvino.save_model(model, {path!r}, compress_to_fp16=False)
"""
    subprocess.run([runtimes_python(), "-c", script], check=True)


@functools.cache
def litert_schema():
    [file] = runtimes_python().parents[1].glob("lib/*/*/ai_edge_litert/schema_py_generated.py")
    return SimpleNamespace(**runpy.run_path(str(file)))


def filled(kind, **fields):
    table = getattr(litert_schema(), kind + "T")()
    vars(table).update(fields)
    return table


class LiteRtWriter:
    """Translates the operators that a Network uses."""

    NAMES = {"Sigmoid": "LOGISTIC", "ReduceSum": "SUM", "Concat": "CONCATENATION"}
    NAMES |= {"ArgMax": "ARG_MAX", "MatMul": "BATCH_MATMUL", "Compress": "GATHER_ND"}

    def __init__(self, graph):
        self.schema, self.places = litert_schema(), {}
        self.graph = filled("SubGraph", tensors=[], operators=[])
        self.model = filled("Model", version=3, subgraphs=[self.graph], operatorCodes=[])
        self.model.buffers = [filled("Buffer")]
        for info in [*graph.input, *graph.value_info, *graph.output]:
            own = info.type.tensor_type
            dims = [dim.dim_value or -1 for dim in own.shape.dim]
            self.tensor(info.name, dims, onnx.helper.tensor_dtype_to_np_dtype(own.elem_type))
        for weights in graph.initializer:
            self.constant(onnx.numpy_helper.to_array(weights), weights.name)
        for each in graph.node:
            self.translate(each)
        self.graph.inputs = [self.places[info.name] for info in graph.input]
        self.graph.outputs = [self.places[info.name] for info in graph.output]

    def tensor(self, name, dims, kind, **fields):
        kind = getattr(self.schema.TensorType, np.dtype(kind).name.upper())
        self.places[name] = len(self.graph.tensors)
        sizes = {"shape": np.abs(np.int32(dims)), "shapeSignature": np.int32(dims)}
        self.graph.tensors.append(filled("Tensor", name=name, type=kind, **sizes, **fields))
        return self.places[name]

    def buffer(self, data):
        self.model.buffers.append(filled("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def constant(self, values, name=""):
        values = values.astype(np.int32) if values.dtype.kind == "i" else values
        return self.tensor(name, values.shape, values.dtype, buffer=self.buffer(values.tobytes()))

    def operator(self, name, inputs, outputs, options=None, custom=None):
        code = getattr(self.schema.BuiltinOperator, "CUSTOM" if custom else name)
        made = filled("Operator", opcodeIndex=len(self.model.operatorCodes))
        made.inputs, made.outputs, made.builtinOptions = inputs, outputs, options
        if options:
            made.builtinOptionsType = vars(self.schema.BuiltinOptions)[type(options).__name__[:-1]]
        if custom:
            made.customOptions = list(flexbuffers.Dumps(custom))
        codes = {"builtinCode": code, "deprecatedBuiltinCode": min(code, 127)}
        self.model.operatorCodes.append(filled("OperatorCode", **codes, customCode=custom and name))
        self.graph.operators.append(made)

    def translate(self, each):
        kind, inputs = each.op_type, [self.places[name] for name in each.input]
        stated = {one.name: onnx.helper.get_attribute_value(one) for one in each.attribute}
        if kind in ("Transpose", "ArgMax"):
            inputs.append(self.constant(np.array(stated.get("perm") or stated["axis"])))
        if kind == "Compress":
            rows = self.tensor("", [-1, 1], "int64")
            self.operator("WHERE", inputs[1:], [rows])
            inputs[1] = rows
        options = {
            "ReduceSum": filled("ReducerOptions", keepDims=True),
            "Concat": filled("ConcatenationOptions", axis=stated.get("axis")),
            "Softmax": filled("SoftmaxOptions", beta=1.0),
            "ArgMax": filled("ArgMaxOptions", outputType=self.schema.TensorType.INT64),
            "MatMul": filled("BatchMatMulOptions"),
        }
        name = self.NAMES.get(kind, kind.upper())
        self.operator(name, inputs, [self.places[each.output[0]]], options.get(kind))

    def levels_of(self, place, kind, scale, zero):
        floats = self.graph.tensors[place]
        name, floats.name = floats.name, floats.name + "/floats"
        scaling = filled("QuantizationParameters", scale=[scale], zeroPoint=[zero])
        return self.tensor(name, floats.shape, kind, quantization=scaling)

    def post_process(self, order):
        """From box encodings and scores, to four outputs that are listed and named in `order`."""
        dims = [[1, 10, 4], [1, 10], [1, 10], [1]]
        names = [f"StatefulPartitionedCall:{order.index(place)}" for place in range(4)]
        ends = [self.tensor(*each, "float32") for each in zip(names, dims, strict=True)]
        settings = {"max_detections": 10, "max_classes_per_detection": 1, "num_classes": 3}
        settings |= {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.6}
        settings |= {f"{axis}_scale": 1.0 for axis in "yxhw"}
        inputs = [*self.graph.outputs, self.constant(np.float32([[0, 0, 1, 1]] * 3))]
        self.operator("TFLite_Detection_PostProcess", inputs, ends, custom=settings)
        self.graph.outputs = [ends[place] for place in order]

    def save(self, path, takes=None, gives=None, detections=None, description=None, signed=False):
        """`takes` and `gives` quantize the image and the output: a type, scale and zero point."""
        inputs, outputs = self.graph.inputs, self.graph.outputs
        if takes:
            floats, inputs[0] = inputs[0], self.levels_of(inputs[0], *takes)
            self.operator("DEQUANTIZE", inputs[:1], [floats])
            self.graph.operators.insert(0, self.graph.operators.pop())
        if gives:
            floats, outputs[0] = outputs[0], self.levels_of(outputs[0], *gives)
            self.operator("QUANTIZE", [floats], outputs[:1])
        if detections:
            self.post_process(detections)
        if description:
            entry = filled("Metadata", name="TFLITE_METADATA", buffer=self.buffer(description))
            self.model.metadata = [entry]
        if signed:
            self.sign()
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        Path(path).write_bytes(builder.Output())

    def sign(self):
        """Moves the ports' names into a signature, as TensorFlow 2 does."""
        tensors = self.graph.tensors
        ends = {
            role: [filled("TensorMap", name=tensors[i].name, tensorIndex=i) for i in places]
            for role, places in (("inputs", self.graph.inputs), ("outputs", self.graph.outputs))
        }
        self.model.signatureDefs = [filled("SignatureDef", signatureKey="serving_default", **ends)]
        for place in self.graph.inputs:
            tensors[place].name = f"serving_default_{tensors[place].name}:0"
        for number, place in enumerate(self.graph.outputs):
            tensors[place].name = f"StatefulPartitionedCall:{number}"


def tflite_description(mean, std, label_file):
    """TFLite's own metadata, by the numbers of its schema's fields."""
    builder = flatbuffers.Builder()

    def table(pointers, small=()):
        builder.StartObject(8)
        for field, pointer in pointers.items():
            builder.PrependUOffsetTRelativeSlot(field, pointer, 0)
        for field, value in small:
            builder.PrependUint8Slot(field, value, 0)
        return builder.EndObject()

    def only(item):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    values = {i: builder.CreateNumpyVector(np.float32(v)) for i, v in enumerate((mean, std))}
    image = table({4: only(table({1: table(values)}, [(0, 1)]))})
    scores = table({6: only(table({0: builder.CreateString(label_file)}, [(2, 2)]))})
    builder.Finish(table({3: only(table({2: only(image), 3: only(scores)}))}), b"M001")
    return bytes(builder.Output())
