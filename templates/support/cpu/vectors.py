"""Advice to LLVM's vectoriser. It is given in the code, so the user's own is unaffected."""

from llvmlite import ir as llvm_ir

# Floating-point operations in one iteration.
COSTLY_LOOP, HUGE_LOOP = 50, 600


def prefer_wide_vectors(function):
    set.add(function.attributes, '"prefer-vector-width"="512"')  # llvmlite lacks this attribute


def float_operations(blocks):
    return sum(
        isinstance(step.type, (llvm_ir.FloatType, llvm_ir.DoubleType))
        and step.opname in ("fadd", "fsub", "fmul", "fdiv", "call")
        for block in blocks
        for step in block.instructions
    )


def loop_advice(module, operations, has_masks):
    """Two vectors at a time hide latency and leave short remainders. More only cost compile time.

    The remainder of a costly loop is quicker as one masked vector than as scalars.
    """
    advice = {
        "unroll.runtime.disable": [],
        "interleave.count": [llvm_ir.IntType(32)(2 if operations < HUGE_LOOP else 1)],
    }
    if has_masks and operations > COSTLY_LOOP:
        advice["vectorize.predicate.enable"] = [llvm_ir.IntType(1)(1)]
    hints = [module.add_metadata([f"llvm.loop.{name}", *rest]) for name, rest in advice.items()]
    loop = llvm_ir.MDValue(module, hints, name=str(len(module.metadata)))
    loop.operands = (loop, *hints)
    return loop
