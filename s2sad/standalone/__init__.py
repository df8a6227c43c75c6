"""Modules that hold derivatives and run without s2sad."""
