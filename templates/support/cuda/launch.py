"""Compiles kernels with Numba, launches them with CuPy, and moves arrays in and out."""

import contextlib
import functools
import hashlib
import importlib.metadata
import inspect
import re
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
from numba import cuda

from .elementary import SIMULATED
from .memory import OutOfRoom, array_library, rooms
from .teams import BLOCK


def on_device(function):
    """Makes a kernel. `kernel[threads](...)` launches it, and `kernel(...)` does so on one thread.

    Its annotations are its types. An array arrives as a pointer, and takes one index.
    """

    class Kernel:
        __wrapped__ = staticmethod(function)

        def __getitem__(self, threads):
            run = simulate if SIMULATED else launch_on_gpu
            return functools.partial(run, function, max(-(-threads // BLOCK), 1))

        def __call__(self, *args):
            if SIMULATED:
                function(*typed_arguments(function, args))
            else:
                launch_on_gpu(function, 1, *args, threads=1)

    return Kernel()


def on_host(function):
    """Makes an entry point. Its arrays come back as the kind of array that went in."""

    @functools.wraps(function)
    def call(*args):
        model = next(filter(is_device_array, args), None)
        with np.errstate(all="ignore"), device_of(model), stream_of(model):
            args = [to_device(x) for x in args]
            while True:
                try:
                    results = function(*args)
                    break
                except OutOfRoom as error:
                    rooms[int(str(error))] *= 2
            if isinstance(results, tuple):
                return tuple(like_input(x, model) for x in results)
            return like_input(results, model)

    return call


def is_device_array(x):
    return hasattr(x, "__cuda_array_interface__") or hasattr(x, "copy_to_host")


def is_tensor(x):
    return "torch" in sys.modules and isinstance(x, sys.modules["torch"].Tensor)


def device_of(model):
    if model is None or SIMULATED:
        return contextlib.nullcontext()
    return array_library().asarray(model).device


def stream_of(model):
    """PyTorch has a current stream of its own. Numba's arrays make CuPy wait for theirs."""
    if not is_tensor(model):
        return contextlib.nullcontext()
    stream = sys.modules["torch"].cuda.current_stream(model.device)
    return array_library().cuda.ExternalStream(stream.cuda_stream)


def to_device(x):
    if not is_device_array(x) and not isinstance(x, np.ndarray):
        return np.asarray(x)[()]
    if SIMULATED:
        return np.array(x.copy_to_host() if is_device_array(x) else x, order="C")
    return array_library().asarray(x, order="C")


def like_input(x, model):
    if not isinstance(x, array_library().ndarray):
        return x.item() if isinstance(x, np.generic) else x
    if SIMULATED:
        return x if model is None else cuda.to_device(x)
    if model is None:
        return x.get()
    if is_tensor(model):
        return sys.modules["torch"].from_dlpack(x)
    return cuda.as_cuda_array(x) if hasattr(model, "copy_to_host") else x


def parameter_types(function):
    return [kind.strip("'") for kind in function.__annotations__.values()]


@functools.cache
def conversions(function):
    as_pointer = np.ravel if SIMULATED else lambda array: array
    kinds = parameter_types(function)
    return [as_pointer if kind.endswith("*") else np.dtype(kind).type for kind in kinds]


def typed_arguments(function, args):
    """A kernel reads the bytes of its arguments, so each number must have the declared type."""
    return tuple([convert(x) for convert, x in zip(conversions(function), args, strict=True)])


def simulate(function, blocks, *args):
    def quietly(*args):
        with np.errstate(all="ignore"):
            function(*args)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)  # the simulator polls its threads, and keeps them from running
    try:
        cuda.jit(quietly)[blocks, BLOCK](*typed_arguments(function, args))
    finally:
        sys.setswitchinterval(interval)


def launch_on_gpu(function, blocks, *args, threads=BLOCK):
    loaded = load_kernel(function, array_library().cuda.runtime.getDevice())
    loaded((blocks,), (threads,), typed_arguments(function, args))


@functools.cache
def load_kernel(function, device):
    cupy = array_library()
    major, minor = divmod(int(cupy.cuda.Device(device).compute_capability), 10)
    ptx = cached_ptx(function, (major, minor))
    module = cupy.cuda.Module()
    module.load(ptx.encode())
    return module.get_function(re.search(r"\.entry\s+(\w+)", ptx)[1])


def cached_ptx(function, capability):
    """The file is named by the hash of all that it depends on, so it cannot go stale."""
    source = Path(function.__code__.co_filename)
    text = "".join(inspect.findsource(function)[0])
    key = repr((text, function.__name__, capability, importlib.metadata.version("numba-cuda")))
    path = source.parent / "__pycache__" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.ptx"
    if path.is_file():
        return path.read_text()
    ptx = compile_to_ptx(function, capability)
    with contextlib.suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(ptx)
        Path(file.name).replace(path)
    return ptx


def compile_to_ptx(function, capability):
    from numba.cuda.compiler import _compile_pyfunc_with_fixup

    def numba_type(kind):
        if kind.endswith("*"):
            return cuda.types.CPointer(numba_type("uint8" if kind == "bool*" else kind[:-1]))
        return numba.from_dtype(np.dtype(kind))

    signature = tuple(map(numba_type, parameter_types(function)))
    library, _ = _compile_pyfunc_with_fixup(
        function, signature, device=False, abi="numba", cc=capability
    )
    # A value that is computed again must round the same way, or a maximum would not find its
    # element. `cuda.compile_ptx` has no option to leave products and sums apart.
    library._nvvm_options["fma"] = False
    return library.get_asm_str(cc=capability)
