"""Fine-tune an ONNX network for digits on a folder of three classes of Fashion-MNIST, with defaults, and test it."""

import argparse
import gzip
import json
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

NETWORK = Path(__file__).resolve().parents[2] / "shared/data/mnist_cntk.onnx"
FASHION = Path("/usr/share/datasets/fashion-mnist")
CLASSES = {0: "top", 1: "trouser", 2: "pullover"}
SIDE = 28
LEAST_ACCURACY = 0.9


def png(pixels: bytes) -> bytes:
    rows = b"".join(b"\0" + pixels[start : start + SIDE] for start in range(0, len(pixels), SIDE))
    chunks = [b"IHDR" + struct.pack(">IIB4x", SIDE, SIDE, 8), b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def write_part(part: str, folder: Path, each: int) -> None:
    images = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())[8:]
    for label, name in CLASSES.items():
        (folder / name).mkdir(parents=True)
        for row in [row for row, own in enumerate(labels) if own == label][:each]:
            (folder / name / f"{row}.png").write_bytes(png(images[row * SIDE**2 : (row + 1) * SIDE**2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", help="the weft program")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if not NETWORK.exists() or not FASHION.exists():
        print(f"Skipping the pictures: they need {NETWORK} and {FASHION}")
        return

    def weft(*words: object) -> str:
        command = [options.weft, *map(str, words), "--device", options.device, "--json"]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_part("train", folder / "train", 300)
        write_part("t10k", folder / "test", 1000)
        weft("train", NETWORK, "--data", folder / "train", "--out", folder / "tuned.safetensors")
        score = json.loads(weft("test", folder / "tuned.safetensors", "--data", folder / "test"))
    print(f"{NETWORK.name}, fine-tuned: {score['accuracy']:.2%} of {score['rows']} held-out pictures")
    sys.exit(0 if score["accuracy"] > LEAST_ACCURACY else 1)


if __name__ == "__main__":
    main()
