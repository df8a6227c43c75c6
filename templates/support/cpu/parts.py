"""Arrays that several chunks of a loop add into."""

from .kernel import inlined, task
from .memory import clear


@inlined
def own_part(total, parts, chunk):
    """The first chunk adds to the total itself, and each other one to zeros of its own."""
    if chunk == 0:
        return total
    clear(parts[chunk - 1])
    return parts[chunk - 1]


@task
def add_parts(parts, total):
    """In a fixed order, so that the bits do not depend on the number of threads."""
    for chunk in range(len(parts)):
        for i in range(total.size):
            total.flat[i] = total.flat[i] + parts.flat[chunk * total.size + i]
