"""Runs a command, and prints its time and the peak memory of it and of all that it starts.

usage: python benchmarks/measure.py COMMAND [ARGUMENT...]
"""

import sys
import time
from contextlib import suppress

import psutil

if __name__ == "__main__":
    started, job = time.monotonic(), psutil.Popen(sys.argv[1:])
    driver_peak = total_peak = 0
    while job.poll() is None:
        with suppress(psutil.Error):
            # Proportional set size, so that shared libraries count once.
            sizes = [process.memory_full_info().pss for process in (job, *job.children(recursive=True))]
            driver_peak, total_peak = max(driver_peak, sizes[0]), max(total_peak, sum(sizes))
        time.sleep(2)
    print(f"{time.monotonic() - started:.0f} s, driver {driver_peak / 1e9:.2f} GB, all {total_peak / 1e9:.2f} GB")
    sys.exit(job.returncode)
