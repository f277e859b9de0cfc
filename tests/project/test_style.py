"""In the base, one statement does one thing."""

import ast
from pathlib import Path

import pytest

import ifish_lang

PACKAGE = Path(ifish_lang.__file__).parent
FOLDERS = [
    "mcp",
    "ui",
    "cli",
    "content",
    "core",
    "display",
    "engine",
    "fish",
    "lang",
    "net",
    "operations",
    "results",
    "runtime",
    "seeds",
    "store",
]


def sets_several_names(node):
    """A swap is allowed, since it cannot be written as two statements."""
    if not (isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple)):
        return False
    values = sorted(map(ast.unparse, node.value.elts))
    return any(
        isinstance(target, ast.Tuple) and sorted(map(ast.unparse, target.elts)) != values
        for target in node.targets
    )


def is_truth_value(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name(id="bool")):
            return True
    return False


def calculates_with_a_truth_value(node):
    match node:
        case ast.BinOp(op=ast.Mult()):
            return is_truth_value(node.left) or is_truth_value(node.right)
        case ast.AugAssign(op=ast.Mult() | ast.Add() | ast.Sub()):
            return is_truth_value(node.value)
    return False


def dense_lines(source):
    nodes = ast.walk(ast.parse(source))
    return [node.lineno for node in nodes if sets_several_names(node) or calculates_with_a_truth_value(node)]


@pytest.mark.parametrize("line", ["a, b = 1, 2", "x = [y] * (n < 3)", "x = bool(n) * y", "n += not done"])
def test_a_dense_statement_is_found(line):
    assert dense_lines(line) == [1]


@pytest.mark.parametrize("line", ["a, b = b, a", "a, b = pair", "pair = 1, 2", "x = 2 * n < 3"])
def test_a_plain_statement_passes(line):
    assert dense_lines(line) == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_one_statement_does_one_thing(folder):
    files = sorted((PACKAGE / folder).rglob("*.py"))
    assert files
    assert [f"{file.name}:{line}" for file in files for line in dense_lines(file.read_text())] == []
