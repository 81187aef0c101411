from pathlib import Path
from typing import Annotated

from typer import Option

from jobs import options


def extract(
    documents: options.Documents,
    schema: options.Schema,
    output: Annotated[Path | None, Option(help="A JSON Lines file. Default: standard output.")] = None,
    method: options.Method = None,
    llm: options.Llm = None,
    templates: options.Templates = None,
    type_filter: options.TypeFilter = None,
    model: options.Model = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Find every instance of the schema's relations in documents."""
    from jobs.extraction_run import run_extraction
    from relatum.schema import read_schema
    from relatum.settings import load_settings

    settings = load_settings(
        config, method=method, llm=llm, templates=templates, type_filter=type_filter, model=model,
        text_column=text_column, id_column=id_column, encoding=encoding, device=device, precision=precision,
    )  # fmt: skip
    run_extraction(documents, read_schema(schema).build(), None if output == Path("-") else output, settings)
