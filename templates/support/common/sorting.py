"""Sorting and selection."""

import numpy as np

from ..cpu.kernel import task


@task
def order_rows(values, length, first, last, order):
    """A stable argsort of each `length` values, with NaN last.

    Only the ranks from `first` to `last` need be right. The rest are on the right side of them.
    """
    keys = np.empty(length, values.dtype)
    pending = np.empty(128, np.int64)
    for start in range(0, len(values), max(length, 1)):
        numbers = 0
        for i in range(length):
            keys[numbers], order[start + numbers] = values[start + i], i
            numbers += 1 if values[start + i] == values[start + i] else 0
        end = start + numbers
        for i in range(length if numbers < length else 0):
            if values[start + i] != values[start + i]:
                order[end] = i
                end += 1
        if numbers < 1000 or last - first < numbers // 4:
            order_by_quicksort(keys, order, start, 0, numbers, first, last, pending)
            continue
        rough = order_roughly(keys, order, start, numbers)
        for i in range(numbers):
            keys[i] = values[start + order[start + i]]
        low = 0
        for high in range(1, numbers + 1):
            if high == numbers or rough[high] != rough[low]:
                if high - low > 1:
                    order_by_quicksort(keys, order, start, low, high, low, high, pending)
                low = high


@task
def order_roughly(keys, order, start, count):
    """A radix sort by the keys rounded to float32. Returns codes that are equal where those are."""
    rounded = np.empty(count, np.float32)
    for i in range(count):
        rounded[i] = keys[i] + 0.0  # -0.0 becomes 0.0
    bits, places = rounded.view(np.int32), np.zeros(3 * 2048, np.int64)
    source, target = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        code = np.int64(bits[i])
        code = -1 - code if code < 0 else code + 0x80000000
        source[i] = order[start + i] << 32 | code
        for digit in range(3):
            places[digit * 2048 + (code >> 11 * digit & 2047)] += 1
    for digit in range(3):
        total = 0
        for bucket in range(digit * 2048, digit * 2048 + 2048):
            places[bucket], total = total, total + places[bucket]
        for i in range(count):
            bucket = digit * 2048 + ((source[i] & 0xFFFFFFFF) >> 11 * digit & 2047)
            target[places[bucket]] = source[i]
            places[bucket] += 1
        source, target = target, source
    for i in range(count):
        order[start + i], source[i] = source[i] >> 32, source[i] & 0xFFFFFFFF
    return source


@task
def order_by_quicksort(keys, order, start, low, high, first, last, pending):
    pending[0], pending[1], depth = low, high, 2
    while depth > 0:
        depth -= 2
        low, high = pending[depth], pending[depth + 1]
        while high > first and low <= last:
            if high - low <= 12:
                order_by_insertion(keys, order, start, low, high)
                break
            split = order_around_pivot(keys, order, start, low, high)
            # The longer side waits, so that at most 64 do.
            if split - low < high - split:
                pending[depth], pending[depth + 1], high = split + 1, high, split
            else:
                pending[depth], pending[depth + 1], low = low, split, split + 1
            depth += 2


@task
def order_by_insertion(keys, order, start, low, high):
    for i in range(low + 1, high):
        key, origin, j = keys[i], order[start + i], i
        while j > low and (
            key < keys[j - 1] or (key == keys[j - 1] and origin < order[start + j - 1])
        ):
            keys[j], order[start + j] = keys[j - 1], order[start + j - 1]
            j -= 1
        keys[j], order[start + j] = key, origin


@task
def order_around_pivot(keys, order, start, low, high):
    """Partitions without a branch. Positions break ties, so equal keys cost nothing extra."""
    # The median of three places that are scattered, so that no pattern in the data is slow.
    size = high - low
    a = low + (low + high) * 40503 % size
    b = low + (a - low + size * 382 // 1000) % size
    c = low + (b - low + size * 382 // 1000) % size
    middle = b if (keys[a] < keys[b]) == (keys[b] < keys[c]) else c
    middle = a if (keys[b] < keys[a]) == (keys[a] < keys[c]) else middle
    pivot, pivot_origin = keys[middle], order[start + middle]
    keys[middle], order[start + middle] = keys[high - 1], order[start + high - 1]
    split = low
    for i in range(low, high - 1):
        key, origin = keys[i], order[start + i]
        keys[i], order[start + i] = keys[split], order[start + split]
        keys[split], order[start + split] = key, origin
        split += 1 if (key < pivot) | ((key == pivot) & (origin < pivot_origin)) else 0
    keys[high - 1], order[start + high - 1] = keys[split], order[start + split]
    keys[split], order[start + split] = pivot, pivot_origin
    return split
