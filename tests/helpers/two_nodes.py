"""Runs two Ray nodes until it is killed. `ray start` would not add a second one that stays on loopback.

usage: two_nodes.py DASHBOARD_PORT
"""

import signal
import sys

from ray.cluster_utils import Cluster

cluster, node = Cluster(), {"num_cpus": 1, "num_gpus": 1}
cluster.add_node(**node, include_dashboard=True, dashboard_port=int(sys.argv[1]), dashboard_agent_listen_port=0)
cluster.add_node(**node, dashboard_agent_listen_port=0)
signal.pause()
