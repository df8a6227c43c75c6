import os
import tempfile

# Set before s2sad is imported, and inherited by the processes that tests start.
_cache = tempfile.TemporaryDirectory(prefix="s2sad-tests-")
os.environ["S2SAD_CACHE_DIR"] = _cache.name
os.environ["S2SAD_VERIFY"] = "1"
# Tests run side by side, where the threads of BLAS would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
