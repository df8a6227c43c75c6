"""Compares derivatives with finite differences, and explains those that go wrong."""
