"""A formula as it was read."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Node:
    """`kind` is number, symbol, constant, call, neg, matrix, row, a relation, or one of + - * / ^ mod ! !!."""

    kind: str
    parts: tuple["Node", ...] = ()
    text: str = ""

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.parts

    @property
    def symbols(self) -> set[str]:
        return {node.text for node in self.walk() if node.kind == "symbol"}


def number(digits: str) -> Node:
    return Node("number", text=digits)


def call(name: str, *arguments: Node) -> Node:
    return Node("call", arguments, name)
