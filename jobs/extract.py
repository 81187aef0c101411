from typing import Annotated

from typer import Option

from jobs import options


def extract(
    documents: options.Documents,
    schema: options.Schema,
    output: Annotated[str | None, Option(help="JSON Lines; with --cluster, a folder or URI. Default: stdout.")] = None,
    method: options.Method = None,
    llm: options.Llm = None,
    templates: options.Templates = None,
    type_filter: options.TypeFilter = None,
    model: options.Model = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    keep_columns: options.KeepColumns = None,
    encoding: options.Encoding = None,
    cluster: options.Cluster = None,
    workers: Annotated[int | None, Option(help="With --cluster. Default: one for each GPU, or each CPU.")] = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Find every instance of the schema's relations in documents."""
    from relatum.schema import read_schema
    from relatum.settings import load_settings

    settings = load_settings(
        config, method=method, llm=llm, templates=templates, type_filter=type_filter, model=model,
        text_column=text_column, id_column=id_column, encoding=encoding, device=device, precision=precision,
        keep_columns=keep_columns, cluster=cluster, workers=workers,
    )  # fmt: skip
    spec, output = read_schema(schema), None if output == "-" else output
    if settings.cluster:
        from jobs.cluster_extraction_run import run_cluster_extraction

        run_cluster_extraction(documents, spec, output, settings)
    else:
        from jobs.extraction_run import run_extraction

        run_extraction(documents, spec.build(), output, settings)
