"""Finds, with clang-query, code that GCC 12 to 15 compile wrongly.

In `Outer{{text}, MayThrow()}`, the inner struct is destroyed twice if the call throws.
`Outer{Inner{text}, MayThrow()}` is safe.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lint import ROOT, Unit, load_units

MOST_MEMBERS = 12
NESTED = re.compile(r"[{,=]\s*\{[^}]")
ORDERS = ", ".join(
    f"allOf(hasInit({first}, inner), hasInit({second}, throwing))"
    for second in range(MOST_MEMBERS)
    for first in range(second)
)
COMMANDS = (
    "set bind-root false",
    "let record hasType(hasCanonicalType(recordType()))",
    "let empty anyOf(cxxConstructExpr(argumentCountIs(0)), initListExpr(),"
    " implicitValueInitExpr())",
    "let inner initListExpr(record, hasDescendant(expr(record, unless(empty))))"
    '.bind("a struct that needs its type written")',
    "let ours functionDecl(unless(anyOf(isNoThrow(), isImplicit(), isExpansionInSystemHeader())))",
    "let call expr(anyOf(cxxConstructExpr(hasDeclaration(ours)),"
    " callExpr(unless(callee(functionDecl(isNoThrow()))))))",
    "let throwing expr(anyOf(call, hasDescendant(call)))",
    f"match initListExpr(unless(isExpansionInSystemHeader()), record, anyOf({ORDERS}),"
    " unless(hasAncestor(varDecl(isConstexpr()))))",
)


def is_safe(unit: Unit) -> bool:
    if not any(NESTED.search(source.read_text()) for source in unit.sources):
        return True
    options = [word for command in COMMANDS for word in ("-c", command)]
    command = ["clang-query", *options, str(unit.main), "--", *unit.flags]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.stdout.strip() == "0 matches." and not result.stderr:
        return True
    print(result.stdout + result.stderr, end="", flush=True)
    return False


def main() -> int:
    units = load_units(Path(sys.argv[1]) / "compile_commands.json")
    ours = [unit for unit in units if unit.sources[0].is_relative_to(ROOT / "src")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(is_safe, ours))) else 1


if __name__ == "__main__":
    sys.exit(main())
