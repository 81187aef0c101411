"""The network interface that never leaves this computer."""

import sys

LOOPBACK_INTERFACE = "lo" if sys.platform == "linux" else "lo0"
