// Turns an ONNX graph into layers.
