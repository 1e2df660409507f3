#!/usr/bin/env python3
"""Answer one row of a table through Weft's C API, with Python's standard library alone.

predict.py build/lib/libweft_c.so penguins.safetensors island=Dream bill_length_mm=39.5 sex=
"""

import argparse
import ctypes
import sys
from collections.abc import Mapping
from contextlib import closing
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64

# Each function's result, and then its parameters.
SIGNATURES: dict[str, list[type]] = {
    "weft_open": [c_int32, c_int32, POINTER(c_int64)],
    "weft_close": [c_int32, c_int64],
    "weft_error_message": [c_int64, c_int64, c_char_p, c_int64],
    "weft_load": [c_int32, c_int64, c_char_p],
    "weft_output_size": [c_int64, c_int64],
    "weft_class_count": [c_int64, c_int64],
    "weft_class_name": [c_int64, c_int64, c_int64, c_char_p, c_int64],
    "weft_add_text": [c_int32, c_int64, c_char_p, c_char_p],
    "weft_predict_columns": [c_int32, c_int64, POINTER(c_double), c_int64],
}


class WeftError(Exception):
    pass


class Context:
    def __init__(self, library: str, threads: int = 1) -> None:
        self.library = ctypes.CDLL(library)
        for name, (result, *parameters) in SIGNATURES.items():
            function = getattr(self.library, name)
            function.restype, function.argtypes = result, parameters
        self.handle = c_int64()
        if self.library.weft_open(threads, ctypes.byref(self.handle)) < 0:
            raise WeftError(f"cannot open a context with {threads} threads")

    def close(self) -> None:
        self.library.weft_close(self.handle)

    def call(self, name: str, *arguments: object) -> int:
        result: int = getattr(self.library, name)(self.handle, *arguments)
        if result < 0:
            raise WeftError(self.text("weft_error_message"))
        return result

    def text(self, name: str, *arguments: object) -> str:
        room = ctypes.create_string_buffer(self.call(name, *arguments, None, 0) + 1)
        self.call(name, *arguments, room, len(room))
        return room.value.decode(errors="replace")

    def predict(self, row: Mapping[str, str]) -> list[tuple[str, float]]:
        """Each class with its probability, or else the predicted value."""
        for column, cell in row.items():
            self.call("weft_add_text", column.encode(), cell.encode())
        answers = (c_double * self.call("weft_output_size"))()
        self.call("weft_predict_columns", answers, len(answers))
        classes = [self.text("weft_class_name", index) for index in range(self.call("weft_class_count"))]
        # A single output is the probability of the second class.
        return list(zip(classes[-len(answers) :] or ["prediction"], answers, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("model")
    parser.add_argument("cells", nargs="+", metavar="COLUMN=CELL")
    options = parser.parse_args()
    row = {column: cell for column, _, cell in (word.partition("=") for word in options.cells)}
    try:
        with closing(Context(options.library)) as context:
            context.call("weft_load", options.model.encode())
            for name, answer in context.predict(row):
                print(f"{name}: {answer:.9g}")
    except WeftError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
