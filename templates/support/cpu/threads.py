"""Runs the chunks of a loop."""

from .kernel import inlined, task


@inlined
def chunk_count(wanted, trips):
    return max(1, min(wanted, trips, 32))


@task
def parallel(loop, chunks, *args):
    for chunk in range(chunks):
        loop(chunk, chunks, *args)
