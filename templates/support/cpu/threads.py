"""Runs the chunks of a loop on the calling thread and on a pool of native ones."""

import os

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_EXC, RETCODE_USEREXC
from numba.extending import intrinsic

from .native import (
    WORD,
    WordFunction,
    add_to_word,
    c_function,
    call_address,
    exchange_word,
    private_function,
    process_words,
    read_word,
)
from .vectors import prefer_wide_vectors

MOST_THREADS = 32

# The words of the pool. The last two each start a table with an entry for every worker.
THREADS, IN_USE, RUN, JOB, UNCLAIMED, UNFINISHED, BACK, FAILURE = range(8)
WORKER_STATES, WORKER_LOCKS = 16, 16 + MOST_THREADS
UNSTARTED, AWAKE, ASLEEP = range(3)

# How often a thread looks for work, or for the end of it, before it sleeps: some 100 microseconds.
WORKER_POLLS, CALLER_POLLS = 400, 400_000

start_thread = c_function("PyThread_start_new_thread")
allocate_lock = c_function("PyThread_allocate_lock")
acquire_lock = c_function("PyThread_acquire_lock_timed")
release_lock = c_function("PyThread_release_lock")
yield_core = c_function("SwitchToThread" if os.name == "nt" else "sched_yield")


def prepare_thread_pool(words):
    limit = os.environ.get("S2SAD_NUM_THREADS") or str(MOST_THREADS)
    if not limit.isdecimal() or int(limit) < 1:
        raise ValueError(f"S2SAD_NUM_THREADS must be a positive integer, not {limit!r}")

    def reset():
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        words[:] = [0] * len(words)
        words[THREADS] = min(int(limit), cores, MOST_THREADS)

    reset()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)  # a child has none of the workers


thread_pool = process_words("s2sad_threads_1", WORKER_LOCKS + MOST_THREADS, prepare_thread_pool)


@intrinsic
def chunk_count(typing, wanted, trips):
    def generate(context, builder, signature, args):
        count = WORD(MOST_THREADS)
        for test, bound in (("<", args[0]), ("<", args[1]), (">", WORD(1))):
            count = builder.select(builder.icmp_signed(test, bound, count), bound, count)
        return count

    return types.int64(types.int64, types.int64), generate


@WordFunction
def serve_pool(worker):
    """Workers take chunks from the back, so each thread tends to meet the same data again."""
    pool, polls = thread_pool(), 0
    while True:
        polls += 1
        if read_word(pool, UNCLAIMED) > 0 and add_to_word(pool, UNCLAIMED, -1) > 0:
            if failure := call_address(pool[RUN], pool[JOB], add_to_word(pool, BACK, -1)):
                exchange_word(pool, FAILURE, failure)
            add_to_word(pool, UNFINISHED, -1)
            polls = 0
        elif polls < WORKER_POLLS:
            yield_core()
        else:
            exchange_word(pool, WORKER_STATES + worker, ASLEEP)
            acquire_lock(pool[WORKER_LOCKS + worker], -1, 0)
            polls = 0


@WordFunction
def wake_threads(wanted):
    """Thread 0 is the caller, whose lock serves as a timer."""
    pool, thread = thread_pool(), 0
    while thread < wanted and thread < pool[THREADS]:
        if read_word(pool, WORKER_STATES + thread) != AWAKE:
            if exchange_word(pool, WORKER_STATES + thread, AWAKE) == ASLEEP:
                release_lock(pool[WORKER_LOCKS + thread])
            else:
                pool[WORKER_LOCKS + thread] = allocate_lock()
                acquire_lock(pool[WORKER_LOCKS + thread], 0, 0)
                if thread > 0:
                    start_thread(serve_pool, thread)
        thread += 1


@WordFunction
def share_chunks(run, job, chunks):
    """The caller takes chunks from the front, and waits only for those that a worker has begun."""
    pool, failure, chunk = thread_pool(), 0, 0
    if exchange_word(pool, IN_USE, 1):  # by another Python thread
        while chunk < chunks and failure == 0:
            failure, chunk = call_address(run, job, chunk), chunk + 1
        return failure
    pool[RUN], pool[JOB], pool[FAILURE] = run, job, 0
    pool[UNFINISHED], pool[BACK] = chunks, chunks - 1
    exchange_word(pool, UNCLAIMED, chunks - 1)
    unclaimed = chunks
    while unclaimed > 0:
        wake_threads(unclaimed)
        failure = failure or call_address(run, job, chunk)
        chunk, unclaimed = chunk + 1, add_to_word(pool, UNCLAIMED, -1)
    add_to_word(pool, UNFINISHED, 0 - chunk)
    polls = 0
    while read_word(pool, UNFINISHED):
        polls += 1
        if polls > CALLER_POLLS:  # frees the core for a worker that has lost its own
            acquire_lock(pool[WORKER_LOCKS], 50, 0)
    failure = failure or pool[FAILURE]
    exchange_word(pool, IN_USE, 0)
    return failure


def chunk_runner(context, module, loop, kinds):
    """`run(job, chunk)`, where `job` is the address of a table for the chunks' results and of the
    loop's other arguments.

    It returns 0, or the address of an exception, or -1 if Python already holds that.
    """
    compiled = loop.overloads[kinds]
    context.add_linking_libs([compiled.library])
    callee = context.declare_function(module, compiled.fndesc)
    packer = context.get_arg_packer(kinds)
    result = compiled.fndesc.restype
    place = context.get_value_type(result).as_pointer()
    body, inside = private_function(module, WORD, [place, *packer.argument_types])
    prefer_wide_vectors(body)
    for parameter in body.args:
        if isinstance(parameter.type, llvm_ir.PointerType):
            parameter.add_attribute("noalias")
    args = packer.from_arguments(inside, body.args[1:])
    status, totals = context.call_conv.call_function(
        inside, callee, result, kinds, args, ["alwaysinline"]
    )
    if result != types.none:
        inside.store(totals, body.args[0])
    failure = inside.select(status.is_user_exc, inside.ptrtoint(status.excinfoptr, WORD), WORD(-1))
    inside.ret(inside.select(status.is_ok, WORD(0), failure))

    run, inside = private_function(module, WORD, [WORD, WORD])
    layout = llvm_ir.LiteralStructType([place, *map(context.get_value_type, kinds[1:])])
    job = inside.load(inside.inttoptr(run.args[0], layout.as_pointer()))
    table, *args = cgutils.unpack_tuple(inside, job)
    args = packer.as_arguments(inside, [run.args[1], *args])
    inside.ret(inside.call(body, [inside.gep(table, run.args[1:]), *args]))
    return run


def summed(builder, table, count):
    """The sum, in order, of the first rows of a table of numbers or of tuples of them."""

    def plus(a, b):
        if isinstance(a.type, (llvm_ir.ArrayType, llvm_ir.LiteralStructType)):
            for k in range(len(a.type)):
                a = builder.insert_value(a, plus(*(builder.extract_value(x, k) for x in (a, b))), k)
            return a
        return builder.add(a, b) if isinstance(a.type, llvm_ir.IntType) else builder.fadd(a, b)

    total = cgutils.alloca_once_value(builder, builder.load(table))
    with cgutils.for_range(builder, count, start=WORD(1)) as loop:
        builder.store(
            plus(builder.load(total), builder.load(builder.gep(table, [loop.index]))), total
        )
    return builder.load(total)


@intrinsic
def parallel(typing, loop, chunks, *args):
    """The sum of `loop(chunk, chunks, *args)` over the chunks. Written arrays never overlap."""
    kinds = (types.int64, types.int64, *map(types.unliteral, args))
    loop.dispatcher.compile(kinds)
    result = loop.dispatcher.overloads[kinds].signature.return_type

    def generate(context, builder, signature, values):
        _, count, shared = values
        run = chunk_runner(context, builder.module, loop.dispatcher, kinds)
        table = cgutils.alloca_once(builder, context.get_value_type(result), MOST_THREADS)
        packed = cgutils.make_anonymous_struct(
            builder, [table, count, *cgutils.unpack_tuple(builder, shared)]
        )
        job = builder.ptrtoint(cgutils.alloca_once_value(builder, packed), WORD)
        failure = cgutils.alloca_once(builder, WORD)
        with builder.if_else(builder.icmp_signed("==", count, WORD(1))) as (alone, together):
            with alone:
                builder.store(builder.call(run, [job, WORD(0)]), failure)
            with together:
                builder.store(
                    share_chunks(builder, builder.ptrtoint(run, WORD), job, count), failure
                )
        failure = builder.load(failure)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failure)):
            exception = builder.function.args[1]
            builder.store(builder.inttoptr(failure, exception.type.pointee), exception)
            in_python = builder.icmp_signed("==", failure, WORD(-1))
            builder.ret(builder.select(in_python, RETCODE_EXC, RETCODE_USEREXC))
        return context.get_dummy_value() if result == types.none else summed(builder, table, count)

    return result(loop, types.int64, types.StarArgTuple.from_types(kinds[2:])), generate
