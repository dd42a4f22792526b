"""A warm request, with its check and its trip to the child, against bare SymPy reading, solving and printing.

Both sides get each problem once, in turn, so that neither is helped by SymPy's cache more than the other.
"""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from benchmarks.maths_problems import cases
from benchmarks.maths_sweep import bare_sympy
from benchmarks.measuring import print_target
from dinah.features.maths.calculator import calculator_for
from dinah.features.maths.protocol import Problem

ROUNDS = 6


def textbook(rounds: int, seed: int) -> list[Problem]:
    random = Random(seed)
    others = [each for _ in range(rounds) for each in _others(*random.sample(range(2, 30), 3))]
    return [*(case.problem for case in cases(rounds, seed) if not case.is_awkward), *others]


def _others(a: int, b: int, c: int) -> Iterator[Problem]:
    for operation, formulas in {
        "simplify": (
            f"(x**2 - {a * a})/(x - {a})",
            f"{a}*sin(x)**2 + {a}*cos(x)**2 + {b}",
            f"1/(x + {a}) - 1/(x + {b})",
        ),
        "expand": (f"(x + {a})**4", f"({a}*x - y)*(x + {b}*y)**2"),
        "factor": (f"x**2 - {a + b}*x + {a * b}", f"x**3 - {c**3}"),
        "diff": (f"x**{a}*sin({b}*x)", f"log(x**2 + {a})", f"exp({a}*x)/(x + {b})"),
        "integrate": (f"x**2*exp({a}*x)", f"1/(x**2 - {a * a})", f"sin({a}*x)*cos({a}*x)**2"),
        "det": (f"[[{a}, 2, {b}], [1, {c}, 4], [5, 6, {a}]]",),
        "inverse": (f"[[{a}, 1, 0], [1, {b}, 1], [0, 1, {c}]]",),
        "eigenvalues": (f"[[{a}, {b}], [{b}, {c}]]",),
    }.items():
        yield from (Problem(operation, each) for each in formulas)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _bare(problem: Problem) -> str:
    return str(bare_sympy(problem))


def main() -> None:
    solve, warming = calculator_for(None).solve, textbook(1, seed=0)
    for problem in warming:
        solve(problem)
        _bare(problem)
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for problem in dict.fromkeys(each for each in textbook(ROUNDS, seed=1) if each not in warming):
        times[problem.operation].append((_seconds(partial(solve, problem)), _seconds(partial(_bare, problem))))
    times["all"] = [pair for pairs in times.values() for pair in pairs]

    print(f"A warm maths request against bare SymPy, {len(times['all'])} textbook problems")
    ratios = {}
    for operation, pairs in times.items():
        ours, bare = (1000 * statistics.mean(each) for each in zip(*pairs, strict=True))
        ratios[operation] = ours / bare
        median = statistics.median(mine / theirs for mine, theirs in pairs)
        print(
            f"  {operation:12}{ours:7.1f} ms against {bare:7.1f}: {ours / bare:.2f} times (median problem {median:.2f})"
        )
    worst = max(ratios, key=ratios.__getitem__)
    print_target("each operation at most 2 times", f"{ratios[worst]:.2f} for {worst}", met=ratios[worst] <= 2)


if __name__ == "__main__":
    main()
