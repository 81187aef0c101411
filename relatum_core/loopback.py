"""The network interface that never leaves this computer."""

import ipaddress
import sys

LOOPBACK_INTERFACE = "lo" if sys.platform == "linux" else "lo0"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
