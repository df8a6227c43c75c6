"""Copies of whole arrays."""


def copy_into(source, target):
    target[...] = source
