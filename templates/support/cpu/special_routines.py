"""SciPy's compiled special functions."""

import re

import llvmlite.binding
import numba.extending
from llvmlite import ir as llvm_ir
from numba.core.cgutils import get_or_insert_function
from scipy.special import cython_special

from .elementary_formulas import scalar_formula


def scipy_routine(name):
    """The version for float64, of those that Cython exports under that name."""
    (export,) = (
        key
        for key, capsule in cython_special.__pyx_capi__.items()
        if re.fullmatch(rf"(__pyx_fuse_[\d_]+)?{name}", key)
        and re.search(r'"double \((double, )+int ', repr(capsule))
    )
    address = numba.extending.get_cython_function_address(cython_special.__name__, export)
    llvmlite.binding.add_symbol(f"s2sad_{name}", address)

    def formula(*args):
        builder, double = args[0].builder, llvm_ir.DoubleType()
        values = [*(builder.fpext(x.value, double) for x in args), llvm_ir.IntType(32)(0)]
        signature = llvm_ir.FunctionType(double, [value.type for value in values])
        routine = get_or_insert_function(builder.module, signature, f"s2sad_{name}")
        return args[0].emit("fptrunc", builder.call(routine, values), args[0].type)

    return scalar_formula(formula)


scipy_j0 = scipy_routine("j0")
scipy_j1 = scipy_routine("j1")
scipy_y0 = scipy_routine("y0")
scipy_y1 = scipy_routine("y1")
scipy_i0 = scipy_routine("i0")
scipy_i1 = scipy_routine("i1")
scipy_k0 = scipy_routine("k0")
scipy_k1 = scipy_routine("k1")
scipy_i0e = scipy_routine("i0e")
scipy_i1e = scipy_routine("i1e")
scipy_k0e = scipy_routine("k0e")
scipy_k1e = scipy_routine("k1e")
scipy_jv = scipy_routine("jv")
scipy_yv = scipy_routine("yv")
scipy_iv = scipy_routine("iv")
scipy_kv = scipy_routine("kv")
scipy_ive = scipy_routine("ive")
scipy_kve = scipy_routine("kve")
scipy_gamma = scipy_routine("gamma")
scipy_erfinv = scipy_routine("erfinv")
scipy_erfcinv = scipy_routine("erfcinv")
scipy_dawsn = scipy_routine("dawsn")
scipy_expi = scipy_routine("expi")
scipy_exp1 = scipy_routine("exp1")
scipy_beta = scipy_routine("beta")
scipy_binom = scipy_routine("binom")
scipy_poch = scipy_routine("poch")
