"""Allocation. Large blocks are kept for the next call, as the first touch of a page is slow."""

import sys

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic

from .kernel import inlined
from .native import WORD, WordFunction, c_function, exchange_word, private_function, process_words

ALIGNMENT, PAGE, PAGE_START = 64, 4096, -4096
LARGE_BLOCK, HUGE_BLOCK, MOST_SPARE_BYTES, MOST_SPARE_BLOCKS = 1 << 16, 1 << 22, 1 << 28, 64
MADV_HUGEPAGE = 14

# The words of the store of spare blocks. The last two each start a table, oldest block first.
SPARES_LOCKED, SPARE_COUNT, SPARE_BYTES, BLOCKS_MADE, SPARE_STARTS = range(5)
SPARE_SIZES = SPARE_STARTS + MOST_SPARE_BLOCKS
spare_blocks = process_words("s2sad_memory_1", SPARE_SIZES + MOST_SPARE_BLOCKS)

raw_malloc = c_function("PyMem_RawMalloc")
raw_free = c_function("PyMem_RawFree")
new_small_owner = c_function("NRT_MemInfo_alloc_aligned")
new_owner = c_function("NRT_MemInfo_alloc_dtor")
owned_data = c_function("NRT_MemInfo_data")
advise = c_function("madvise")
HAS_HUGE_PAGES = sys.platform == "linux"


@WordFunction
def take_spare(spares, position):
    start = spares[SPARE_STARTS + position]
    spares[SPARE_COUNT] -= 1
    spares[SPARE_BYTES] -= spares[SPARE_SIZES + position]
    while position < spares[SPARE_COUNT]:
        spares[SPARE_STARTS + position] = spares[SPARE_STARTS + position + 1]
        spares[SPARE_SIZES + position] = spares[SPARE_SIZES + position + 1]
        position += 1
    return start


@WordFunction
def release_block(note):
    """A thread that finds the store locked does without it, so that nobody ever waits."""
    spares, start, size = spare_blocks(), note[0], note[1]
    if size > MOST_SPARE_BYTES or exchange_word(spares, SPARES_LOCKED, 1) != 0:
        raw_free(start)
        return
    while spares[SPARE_COUNT] == MOST_SPARE_BLOCKS or spares[SPARE_BYTES] + size > MOST_SPARE_BYTES:
        raw_free(take_spare(spares, 0))
    spares[SPARE_STARTS + spares[SPARE_COUNT]] = start
    spares[SPARE_SIZES + spares[SPARE_COUNT]] = size
    spares[SPARE_COUNT] += 1
    spares[SPARE_BYTES] += size
    exchange_word(spares, SPARES_LOCKED, 0)


@WordFunction
def allocate_block(size, owner):
    """The address of `size` new bytes, or 0. `owner[0]` becomes Numba's record of them."""
    if size < LARGE_BLOCK:
        owner[0] = new_small_owner(size, ALIGNMENT)
        return owner[0] and owned_data(owner[0])
    spares, start = spare_blocks(), 0
    if exchange_word(spares, SPARES_LOCKED, 1) == 0:
        position = spares[SPARE_COUNT] - 1
        while position >= 0 and not size <= spares[SPARE_SIZES + position] <= size + (size >> 2):
            position -= 1
        if position >= 0:
            size = spares[SPARE_SIZES + position]
            start = take_spare(spares, position)
        exchange_word(spares, SPARES_LOCKED, 0)
    if start == 0:
        start = raw_malloc(size + 2 * PAGE)
        if start == 0:
            return 0
        if HAS_HUGE_PAGES and size >= HUGE_BLOCK:
            advise((start + PAGE) & PAGE_START, size, MADV_HUGEPAGE)
    owner[0] = new_owner(16, release_block)
    if owner[0] == 0:
        raw_free(start)
        return 0
    note = owned_data(owner[0])
    note[0], note[1] = start, size
    # Arrays that start at the same place in a page would compete for the same cache lines.
    spares[BLOCKS_MADE] += 9
    return ((start + PAGE) & PAGE_START) + (spares[BLOCKS_MADE] * ALIGNMENT & PAGE - 1)


def allocator(module):
    """`allocate_block` as a function. Its result is freed through `owner`, so is not `noalias`."""
    name, pointer = f"{__name__}.allocator", cgutils.voidptr_t
    if name not in module.globals:
        function, inside = private_function(module, pointer, [WORD, pointer.as_pointer()], name)
        size, owner = function.args
        inside.ret(
            inside.inttoptr(allocate_block(inside, size, inside.ptrtoint(owner, WORD)), pointer)
        )
    return module.globals[name]


def new_array(shape, dtype, zeroed):
    """The signature and the code of `empty` and `zeros`."""
    if not isinstance(shape, types.BaseTuple):
        shape = types.int64
    else:
        shape = types.UniTuple(types.int64, len(shape))
    kind = types.Array(dtype.dtype, getattr(shape, "count", 1), "C")

    def generate(context, builder, signature, args):
        extents = args[:1] if shape == types.int64 else cgutils.unpack_tuple(builder, args[0])
        itemsize = WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        size, strides, impossible = itemsize, [], cgutils.false_bit
        for extent in reversed(extents):
            strides.insert(0, size)
            size, overflow = cgutils.unpack_tuple(
                builder, builder.umul_with_overflow(size, extent), 2
            )
            impossible = builder.or_(impossible, overflow)
        most = WORD(1 << 62)
        impossible = builder.or_(impossible, builder.icmp_unsigned(">", size, most))
        owner = cgutils.alloca_once(builder, cgutils.voidptr_t)
        data = builder.call(
            allocator(builder.module), [builder.select(impossible, most, size), owner]
        )
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, data)):
            message = ("not enough memory for an array or a tape of this derivative",)
            context.call_conv.return_user_exc(builder, MemoryError, message)
        if zeroed:
            cgutils.memset(builder, data, size, 0)
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(data, array.data.type)
        context.populate_array(
            array,
            data=data,
            shape=extents,
            strides=strides,
            itemsize=itemsize,
            meminfo=builder.load(owner),
        )
        return array._getvalue()

    return kind(shape, dtype), generate


@intrinsic
def empty(typing, shape, dtype):
    return new_array(shape, dtype, zeroed=False)


@intrinsic
def zeros(typing, shape, dtype):
    return new_array(shape, dtype, zeroed=True)


@intrinsic
def clear(typing, array):
    def generate(context, builder, signature, args):
        fields = context.make_array(array)(context, builder, args[0])
        cgutils.memset(builder, fields.data, builder.mul(fields.nitems, fields.itemsize), 0)
        return context.get_dummy_value()

    return (types.none(array), generate) if array.layout == "C" else None


@intrinsic
def copy_corner(typing, source, target):
    """Copies an array into the first elements, along each axis, of a larger one."""

    def generate(context, builder, signature, args):
        old, new = (context.make_array(source)(context, builder, arg) for arg in args)
        *rows, length = cgutils.unpack_tuple(builder, old.shape)
        with cgutils.loop_nest(builder, rows, WORD) as index:
            here, there = (
                cgutils.get_item_pointer(context, builder, source, array, [*index, WORD(0)])
                for array in (old, new)
            )
            cgutils.raw_memcpy(builder, there, here, length, old.itemsize)
        return context.get_dummy_value()

    return types.none(source, target), generate


@inlined
def grown(array, shape):
    """The array, or a larger one that starts with its contents."""
    room, fits = array.shape, True
    for axis in range(array.ndim):
        if shape[axis] > room[axis]:
            extent = shape[axis] if shape[axis] > 2 * room[axis] else 2 * room[axis]
            room, fits = tuple_setitem(room, axis, extent), False
    if fits:
        return array
    larger = zeros(room, array.dtype)
    copy_corner(array, larger)
    return larger
