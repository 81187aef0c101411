"""Options that several jobs share. None means "not given", so that variables and the config file can speak."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[Path | None, Option(help="Settings file. Default: ray_config.yaml here, if there is one.")]
Method = Annotated[str | None, Option(help="auto (the cascade), gradual (the encoder) or icl (the judge).")]
Model = Annotated[Path | None, Option(help="A checkpoint of `relatum train`. Default: the shipped one.")]
Device = Annotated[str | None, Option(help="auto, cpu or cuda.")]
Precision = Annotated[str | None, Option(help="auto, float32, bfloat16 or float16.")]
Cluster = Annotated[str | None, Option(help="local, auto or HOST:PORT.")]
Workers = Annotated[int | None, Option(help="Default: one for each GPU, or one.")]
Storage = Annotated[str | None, Option(help="Folder or URI for the run's state. Default: runs.")]
RunName = Annotated[str | None, Option("--name", help="The same name resumes a run. Default: the output's name.")]
Names = Annotated[Path | None, Option("--relations", help="pid2name.json. Default: the one beside the data.")]
