"""Joins the manual's C or C++ blocks into one source, since each source costs seconds to compile."""

import re

from pages import Block

INCLUDE = re.compile(r"(?m)^#include.*")
HEADERS = {
    "c": ["#include <stdio.h>", "#include <stdlib.h>", "#include <weft/c_api.h>"],
    "cpp": ["#include <stdlib.h>", "#include <iostream>", "#include <weft/weft.h>"],
}


def function_of(number: int, block: Block) -> str:
    code = f'#line {block.line} "{block.page.resolve()}"\n{INCLUDE.sub("", block.text)}'
    if block.language == "cpp" and "int main()" in code:
        code = code.replace("int main()", "void run()")
        return f"namespace program_{number} {{\n{code}}}\nvoid block_{number}() {{ program_{number}::run(); }}"
    opening = "using namespace weft;" if block.language == "cpp" else ""
    return f"void block_{number}(void) {{ {opening}\n{block.marks.get('given', '')}\n{code}}}"


def joined_source(language: str, blocks: list[Block]) -> str:
    """A program that runs the block whose position is its argument."""
    includes = [*HEADERS[language], *(line for block in blocks for line in INCLUDE.findall(block.text))]
    functions = [function_of(number, block) for number, block in enumerate(blocks)]
    calls = [f"if (atoi(words[count - 1]) == {number}) block_{number}();" for number in range(len(blocks))]
    return "\n".join([*includes, *functions, "int main(int count, char** words) {", *calls, "}\n"])
