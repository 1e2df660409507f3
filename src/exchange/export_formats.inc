// A line for each `ExportFormat`: the function that writes it, then its ending, a second file's, its name and its help.
WEFT_EXPORT(export_onnx, ".onnx", "", "ONNX", "For ONNX Runtime and other engines")
WEFT_EXPORT(export_header, ".h", "", "C++ header", "One file for your own program, which needs no library")

WEFT_EXPORT(export_torch, ".pth", "", "PyTorch", "A state dict, with its module in a Python file beside it")

WEFT_EXPORT(export_editable, ".weft", ".weights.safetensors", "Design", "To edit, with any weights beside it")
WEFT_EXPORT(export_project, "/", "", "C++ project", "A folder with C++ on Weft's API, CMake and a Visual Studio solution")
