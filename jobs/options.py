"""Options that several jobs share. None means "not given", so that variables and the config file can speak."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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

Documents = Annotated[list[str], Argument(help="Files, folders, globs, URIs, or - for standard input.")]
Schema = Annotated[Path, Option(help="The relations, in YAML.")]
TextColumn = Annotated[str | None, Option(help="Default: text.")]
IdColumn = Annotated[str | None, Option(help="Default: id.")]
KeepColumns = Annotated[str | None, Option(help="Columns to copy into each triple, with commas.")]
Encoding = Annotated[str | None, Option(help="Of the documents. Default: utf-8.")]

Llm = Annotated[str | None, Option(help="A language model's name, a server's URL, or `default` for Qwen3-4B.")]
Templates = Annotated[Path | None, Option(help="A folder of prompt templates that replace the built-in ones.")]
PromptKind = Annotated[str | None, Option("--prompt", help="binary, multiclass or entities_only.")]
TypeFilter = Annotated[bool | None, Option(help="Ask the language model whether the entities' types fit.")]
Index = Annotated[Path | None, Option(help="A folder that `relatum index` built.")]
Matcher = Annotated[Path | None, Option(help="A checkpoint of `relatum pretrain`. Default: the shipped one.")]
Count = Annotated[int, Option(min=1, max=100, help="Examples to add to each relation.")]
STRATEGY_HELP = (
    "paraphrase, generate, sbert, rules, kmeans-random, kmeans-closest, kmeans++-closest, kmeans++-furthest, "
    "hybrid, hybrid-NAME, summary-NAME or module:Class."
)

Benchmark = Annotated[str | None, Option(help="fewrel, fs-fewrel or fs-tacred. Default: the file's own.")]
NoneRate = Annotated[float, Option(min=0, max=1, help="FewRel 2.0's share of none-of-the-above queries.")]
Episodes = Annotated[int | None, Option(min=1, help="In each set. Default: 10,000.")]
Seeds = Annotated[list[int] | None, Option("--seed", help="One for each set; repeat it. Default: the papers' five.")]
Strategy = Annotated[str | None, Option(help=f"Add examples to each support: {STRATEGY_HELP}")]
RandomChoice = Annotated[bool, Option(help="Of several relations that hold, pick one at random, as the paper does.")]

Dashboard = Annotated[str | None, Option(help="The cluster's dashboard. Default: http://127.0.0.1:8265.")]
ServedSchema = Annotated[Path | None, Option(help="For requests that bring no relations.")]
Host = Annotated[str | None, Option(help="Default: 127.0.0.1. Any other address needs RELATUM_API_KEY.")]
Port = Annotated[int | None, Option(help="Default: 8000.")]
