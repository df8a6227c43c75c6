"""Forward and reverse mode, from IR to IR, over one table of partial derivatives."""
