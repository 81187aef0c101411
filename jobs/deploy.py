from jobs import options


def deploy(
    schema: options.ServedSchema = None,
    host: options.Host = None,
    port: options.Port = None,
    method: options.Method = None,
    llm: options.Llm = None,
    index: options.Index = None,
    dashboard: options.Dashboard = None,
    config: options.Config = None,
) -> None:
    """Put the HTTP interface, with this installation's code, on a running cluster."""
    from cluster.dashboard import Dashboard
    from cluster.serve_config import serve_config
    from jobs.terminal import console
    from relatum.schema import read_schema
    from relatum.settings import load_settings

    settings = load_settings(config, host=host, port=port, method=method, llm=llm, index=index, dashboard=dashboard)
    application = serve_config(settings, read_schema(schema) if schema else None, {})
    cluster = Dashboard(settings.dashboard)
    application["applications"][0]["runtime_env"] = cluster.with_code(settings.runtime_env)
    with console.status("waiting for the replicas (Ctrl-C leaves them starting)"):
        cluster.deploy(application)
        cluster.wait_until_running()
    console.print(f"Serving on port {settings.port} of the cluster's nodes, at {settings.host}")
