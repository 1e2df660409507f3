"""The rules for what a C++ file may include. Paths are relative to the repository, which is the working folder."""

import os
import re
from pathlib import Path

# A layer may include from itself and from those before it. A file is in the layer of the innermost folder listed here.
LAYERS = (
    "src/core src/ir src/compiler src/backend src/backend/cpu src/backend/printer src/backend/gpu src/backend/cuda "
    "src/backend/opencl src/tensor src/ops src/nn src/io src/model src/data src/train src/exchange src/abi "
    "apps/warrior apps/cli apps/studio"
).split()
UMBRELLA = Path("include/weft/weft.h")
# It is C, and declares another library than the umbrella does.
C_HEADER = Path("include/weft/c_api.h")
# A public header is in the layer that its folder names, or with none, in `tensor`. But for these:
FILE_LAYERS = {
    **{Path("include/weft", name): "src/core" for name in ("dtype.h", "error.h", "shape.h")},
    Path("include/weft/device.h"): "src/backend",
    C_HEADER: "src/abi",
    UMBRELLA: "apps/warrior",
    # They make the devices.
    Path("src/backend/device.cpp"): "src/backend/cpu",
    Path("src/backend/choose_device.cpp"): "src/backend/opencl",
}


def layer_of(path: Path) -> str | None:
    if path in FILE_LAYERS:
        return FILE_LAYERS[path]
    if path.parent == UMBRELLA.parent:
        return "src/tensor"
    if path.is_relative_to(UMBRELLA.parent):
        path = "src" / path.relative_to(UMBRELLA.parent)
    return next((folder.as_posix() for folder in path.parents if folder.as_posix() in LAYERS), None)


def include_fault(path: Path, layer: str, name: str, quoted: bool) -> str | None:
    public = path.parts[0] == "include"
    places = [path.parent, Path("include"), Path("src"), Path("apps")]
    target = next((Path(os.path.relpath(place / name)) for place in places if (place / name).is_file()), None)
    if target is None:
        # Standard C++ headers are the only ones with neither folder nor extension.
        standard = not quoted and re.fullmatch(r"std\w+\.h" if path == C_HEADER else r"\w+", name)
        return "a public header may need only the standard library" if public and not standard else None
    if public and target.parts[0] != "include":
        return "a public header cannot include a private one"
    other = layer_of(target)
    if other is None:
        return "it is in no layer"
    if LAYERS.index(other) > LAYERS.index(layer):
        return f"`{layer}` comes before `{other}`, so it cannot use it"
    return None


def layering_faults(path: Path) -> list[str]:
    if path.parts[0] not in ("src", "include", "apps"):
        return []
    layer = layer_of(path)
    if layer is None:
        return [f"{path}: give its folder a place in LAYERS in tools/layering.py"]
    faults = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        include = re.match(r'\s*#\s*include\s*(["<])(.+?)[">]', line)
        if include and (fault := include_fault(path, layer, include[2], quoted=include[1] == '"')):
            faults.append(f"{path}:{number}: {include[2]}: {fault}")
    if path.parts[0] == "include" and path not in (UMBRELLA, C_HEADER):
        if f'"{path.relative_to("include")}"' not in UMBRELLA.read_text(encoding="utf-8"):
            faults.append(f"{UMBRELLA}: does not include {path}")
    if path.name.endswith("_windows.cpp") and not path.with_name(path.name.replace("_windows.", "_linux.")).exists():
        faults.append(f"{path}: this name is built only for Windows, and has no twin that ends in _linux.cpp")
    return faults
