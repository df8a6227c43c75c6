"""A partial evaluator: it interprets Python over static and dynamic values, and emits IR."""
