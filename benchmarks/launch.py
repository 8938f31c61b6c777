"""Runs a command, then prints its seconds and its peak memory in bytes.

A process is charged with the memory of the one that starts it, so this small one stands in between.
"""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
