"""Functions of `scipy.special`. Those that are operations of the IR need no definition."""
