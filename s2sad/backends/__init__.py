"""Schedules a program for a target, and prints it as a Python module."""
