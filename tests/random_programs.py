"""Writes random NumPy programs, and compares their derivatives with Python's own results.

python -m tests.random_programs FIRST_SEED COUNT [TARGET]
"""

import linecache
import os
import random
import sys
from collections import Counter
from unittest import mock

import numpy as np

import s2sad
from s2sad.backends import threads

EAGER_THREADS = {"_WORK_PER_CHUNK": 10, "_WORK_PER_PRIVATE_ELEMENT": 0}
PREAMBLE = """import math
import numpy as np

def damp(v, rate):
    for i in range(len(v)):
        v[i] = v[i] / (1.0 + rate**2 * v[i] ** 2)

def rotate(p, q, angle):
    return np.cos(angle) * p + q, np.tanh(p - q)

def table(T, p, rate):
    for i in range(1, T.shape[0]):
        for j in range(1, T.shape[1]):
            T[i, j] = np.sin(T[i - 1, j] + p[i] * T[i, j - 1]) + rate * np.cos(T[i - 1, j - 1])

def paths(T, start):
    ends = np.zeros(len(T))
    for i, row in enumerate(T):
        level = start
        for shock in row:
            level = np.tanh(level + shock) if shock > -0.41 else 0.5 * level
        ends[i] = level
    return ends

def clamp(z):
    if z > 0.637:
        return 0.637 + 0.1 * z
    return z

def program(x, M, w, data, idx):
    n, m = M.shape
    a, b, c = np.sin(x), x * w, np.zeros(n)
    A, B = np.cos(M), np.zeros((n, m))
    s, t, u, k = w, 0, 0.5, 0
    seen = [w]
"""
RESULT = (
    "    return np.sum(np.sin(a + 2 * b) * data + c) + np.sum(np.sin(A - B)) + np.sin(s + 2 * t) "
    "+ u + 0.1 * k + np.sin(sum(seen))"
)


class Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.counters, self.loops = rng, [], [], 0

    def pick(self, *choices):
        """One of the choices, with each {name} in it replaced by a fresh call of that method."""
        return self.rng.choice(choices).format_map(self)

    def __getitem__(self, name):
        self.nesting = getattr(self, "nesting", 0) + 1
        try:
            return getattr(self, name)()
        finally:
            self.nesting -= 1

    def deep(self):
        return self.nesting > 1 + 3 * self.rng.random()

    def index(self):
        counted = [f"{i}{shift}" for i in self.counters for shift in ("", "", " - 1")]
        return self.pick("0", "-1", "2", "k % n", "idx[1]", "n // 2", *counted, *counted)

    def column(self):
        return self.pick("0", "-1", "1", "({index}) % m")

    def scalar_name(self):
        return self.pick("s", "t", "u")

    def vector_name(self):
        return self.pick("a", "b", "c")

    def matrix_name(self):
        return self.pick("A", "B")

    def scalar(self):
        if self.deep():
            return self.pick(
                "{scalar_name}", "w", "0.3", "{vector_name}[{index}]", "x[{index}]", "seen[-1]",
                "data[{index}]", "{matrix_name}[{index}, {column}]",
            )  # fmt: skip
        return self.pick(
            "({scalar} + {scalar})", "({scalar} - {scalar})", "np.sin({scalar} * {scalar})",
            "math.tanh({scalar})", "({scalar} / (1.5 + {scalar_name} ** 2))", "clamp({scalar})",
            "np.mean({vector})", "np.sin({vector} @ {vector})", "max({scalar}, 0.217)",
            "np.max({vector} + 0.01 * data)", "({scalar} if {test} else {scalar})",
            "np.tanh({matrix}).mean()", "np.sqrt(1.0 + {scalar} ** 2)", "np.exp(-{scalar} ** 2)",
            "np.sin(sum(z * {scalar_name} for z in {vector}))",
        )  # fmt: skip

    def vector(self):
        if self.deep():
            return self.pick(
                "{vector_name}", "{vector_name}", "x", "data", "{vector_name}[::-1]",
                "{vector_name}[idx]", "{matrix_name}[:, {column}]",
            )  # fmt: skip
        return self.pick(
            "({vector} + {vector})", "np.sin({vector} * {vector})", "({vector} - {scalar})",
            "np.tanh({scalar} * {vector})", "{matrix}.mean(axis=1)", "{vector_name}.copy()",
            "np.tanh({matrix} @ {matrix_name}[{index}])", "np.maximum({vector}, 0.137)",
            "np.where({vector} > 0.213, {vector}, {scalar})", "np.full(n, 1.0 * {scalar})",
            "np.concatenate(({vector}[2:], {vector}[:2]))", "np.log(1.0 + {vector} ** 2)",
        )  # fmt: skip

    def matrix(self):
        if self.deep():
            return self.pick("{matrix_name}", "M", "{matrix_name}[::-1]")
        return self.pick(
            "({matrix} + {vector}[:, None])", "np.sin({matrix} * {matrix})",
            "({matrix} - {matrix_name}[{index}])", "np.tanh({matrix} @ (M.T @ {matrix}) / 20)",
            "{matrix_name}.copy().reshape(m, n).T.copy()",
        )  # fmt: skip

    def test(self):
        counted = [f"{i} % 2 == 0" for i in self.counters] + [f"{i} > 3" for i in self.counters]
        return self.pick(
            "{scalar} > 0.1731", "{scalar} < 0.4217", "k < 2", *counted,
            "{scalar} > -0.311 and {scalar} < 0.733",
        )  # fmt: skip

    def simple(self):
        ranged = [
            f"{{vector_name}}[:{i}] += 0.3 * np.sin({{vector_name}}[:{i}][::-1])"
            for i in self.counters
        ]
        return self.pick(
            "{scalar_name} = {scalar}", "{scalar_name} += 0.1 * {scalar}", "s, t = t, {scalar}",
            "{scalar_name} *= np.cos({scalar})", "{vector_name} = np.sin({vector})", "k += 1",
            "{vector_name} = 0.5 * {vector_name} + 0.3 * {vector}", "a, b = b, a",
            "a, b, c = c, a, b", "{vector_name} = {vector_name}", "{vector_name}[:] = {vector}",
            "{vector_name}[{index}] = {scalar}", "{vector_name}[{index}] += 0.1 * {scalar}",
            "{vector_name} *= np.cos({vector})", "{vector_name} -= 0.1 * {vector}",
            "{vector_name}[1:] += 0.2 * {vector_name}[:-1]", "damp({vector_name}, {scalar})",
            "{vector_name}[1:-1] = 0.4 * ({vector_name}[2:] + np.sin({vector_name}[:-2]))",
            "{vector_name}[idx] = {vector}", "np.add.at({vector_name}, idx, 0.1 * {vector})",
            "{vector_name}[{vector} > 0.313] = {scalar}", "a, c = rotate(a, c, {scalar})",
            "{matrix_name} = np.sin({matrix})", "A, B = B, A", "seen.append({scalar})",
            "{matrix_name}[{index}, {column}] = {scalar}", "{matrix_name}[:, {column}] = {vector}",
            "{matrix_name}[{index}] *= np.cos({scalar})", "damp({matrix_name}[{index}], {scalar})",
            "{matrix_name}[1:-1, 1:] += 0.1 * ({matrix_name}[2:, :-1] * {matrix_name}[:-2, 1:])",
            "{vector_name}[data > 0] *= np.cos({vector}[data > 0])", "seen[0] = {scalar}", *ranged,
            "table({matrix_name}, {vector}, 0.3)", "{vector_name} = paths({matrix}, {scalar})",
            "{vector_name} = np.tanh(M @ np.tanh({vector} @ M))",
        )  # fmt: skip

    def write(self, depth, text):
        self.lines.append("    " * depth + text)

    def block(self, depth, count):
        for _ in range(self.rng.randint(1, count)):
            draw = self.rng.random() * (0.5 + 0.5 * depth)
            if draw < 0.22 and self.loops < 2:
                self.loop(depth)
            elif draw < 0.34 and depth < 5:
                self.write(depth, self.pick("if {test}:"))
                self.block(depth + 1, 2)
                if self.rng.random() < 0.3:
                    jumps = ["break", "continue"] * bool(self.loops)
                    self.write(depth + 1, self.pick("return {scalar} + np.sum(a)", *jumps))
                if self.rng.random() < 0.4:
                    self.write(depth, "else:")
                    self.block(depth + 1, 2)
            else:
                self.write(depth, self.simple())

    def loop(self, depth):
        name = "ij"[self.loops]
        if self.rng.random() < 0.15:
            self.write(depth, f"{name} = -1")
            self.write(depth, self.pick(f"while {name} < n - 1 and {{scalar}} < 0.917:"))
            self.write(depth + 1, f"{name} += 1")
        else:
            spans = ["n", "1, n", "3", "n - 1, -1, -1", "0, n, 2", "idx[0]", *self.counters]
            self.write(depth, f"for {name} in range({self.rng.choice(spans)}):")
        self.counters.append(name)
        self.loops += 1
        self.block(depth + 1, 4)
        self.loops -= 1
        self.counters.pop()


def source_of(rng):
    writer = Writer(rng)
    writer.block(1, 6)
    return PREAMBLE + "\n".join([*writer.lines, RESULT]) + "\n"


def load(source):
    name, namespace = f"<random program {hash(source)}>", {"__name__": "random_program"}
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    exec(compile(source, name, "exec"), namespace)
    return namespace["program"]


def judge(rng, target="python", optimise=True):
    """Returns "right", "refused" or "rough" (no usable differences), or fails an assertion."""
    source = source_of(rng)
    function, numbers = load(source), np.random.default_rng(rng.getrandbits(32))
    n, m = rng.choice([(4, 3), (10, 3), (11, 9), (3, 10)])
    point, direction = ([numbers.normal(size=s) for s in (n, (n, m), ())] for _ in range(2))
    fixed = numbers.normal(size=n), numbers.integers(0, n, n)

    def moved(step):
        x, matrix, w = (p + step * d for p, d in zip(point, direction, strict=True))
        return x, matrix, float(w), *fixed

    def slope(f, step):
        return (f(*moved(step)) - f(*moved(-step))) / (2 * step)

    with np.errstate(all="ignore"):
        value, want, rougher = function(*moved(0)), slope(function, 1e-6), slope(function, 4e-6)
    if not abs(want - rougher) < 1e-7 * (1 + abs(want)) < 1e-3:
        return "rough"
    # No budget and no least size, so that even these small loops get checkpoints and chunks.
    settings = (
        {"S2SAD_TAPE_MB": rng.choice(["0", "100"])} if optimise else {"S2SAD_NO_OPTIMIZE": "1"}
    )
    with mock.patch.dict(os.environ, settings), mock.patch.multiple(threads, **EAGER_THREADS):
        try:
            got, gradient = s2sad.value_and_grad(function, (0, 1, 2), target=target)(*moved(0))
        except s2sad.S2sadError:
            return "refused"
    along = sum(np.sum(g * d) for g, d in zip(gradient, direction, strict=True))
    assert abs(got - value) < 1e-9 * (1 + abs(value) + abs(want)), (
        f"value {got}, not {value}\n{source}"
    )
    assert abs(along - want) < 2e-6 * (1 + abs(want)), f"slope {along}, not {want}\n{source}"
    return "right"


def main(first, count, target="python"):
    tally = Counter()
    for seed in range(int(first), int(first) + int(count)):
        try:
            tally[judge(random.Random(seed), target, optimise=seed % 8 > 0)] += 1
        except Exception as error:
            tally["FAILED"] += 1
            print(seed, type(error).__name__, str(error).splitlines()[0][:150], flush=True)
    print(dict(tally))
    return tally["FAILED"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
