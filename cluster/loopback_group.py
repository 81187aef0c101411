"""A torch process group for one computer. Ray's own meets at a TCP store, which listens on every interface."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import torch.distributed
from ray.train.backend import Backend
from ray.train.torch import TorchConfig


@dataclass
class LoopbackTorchConfig(TorchConfig):
    @property
    def backend_cls(self) -> type[Backend]:
        return _FileRendezvous


class _FileRendezvous(Backend):
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        self._folder = tempfile.TemporaryDirectory()
        meeting = (Path(self._folder.name) / "rendezvous").as_uri()
        size = len(worker_group)
        joining = [
            worker_group.execute_single_async(rank, _join, backend_config.backend, meeting, rank, size)
            for rank in range(size)
        ]
        ray.get(joining)

    def on_shutdown(self, worker_group: Any, backend_config: Any) -> None:
        self._folder.cleanup()


def _join(backend: str, meeting: str, rank: int, size: int) -> None:
    torch.distributed.init_process_group(backend, init_method=meeting, rank=rank, world_size=size)
