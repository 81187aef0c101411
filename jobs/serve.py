import signal
import socket
from urllib.parse import urlsplit

from jobs import options


def serve(
    schema: options.ServedSchema = None,
    host: options.Host = None,
    port: options.Port = None,
    method: options.Method = None,
    llm: options.Llm = None,
    index: options.Index = None,
    config: options.Config = None,
) -> None:
    """Serve the HTTP interface from this computer, until Ctrl-C."""
    from cluster.dashboard import Dashboard
    from cluster.serve_config import serve_config
    from cluster.startup import ray_session, real_home
    from jobs.terminal import console
    from relatum.schema import read_schema
    from relatum.settings import load_settings
    from relatum_core.errors import InputError

    settings = load_settings(config, host=host, port=port, method=method, llm=llm, index=index)
    application = serve_config(settings, read_schema(schema) if schema else None, real_home())
    dashboard_port = urlsplit(settings.dashboard).port or 8265
    for address, setting in (((settings.host, settings.port), "port"), (("127.0.0.1", dashboard_port), "dashboard")):
        try:
            socket.create_server(address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET).close()
        except OSError as error:
            raise InputError(
                f"cannot listen on {address[0]}:{address[1]} ({error.strerror}); change the {setting} setting"
            ) from error

    with ray_session(
        "local", include_dashboard=True, dashboard_port=dashboard_port, _metrics_export_port=settings.metrics_port
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        dashboard = Dashboard(f"http://127.0.0.1:{dashboard_port}")
        try:
            with console.status("loading the models"):
                dashboard.deploy(application)
                dashboard.wait_until_running()
            console.print(f"Serving on http://{settings.host}:{settings.port} (see /docs). Ctrl-C stops it.")
            while True:
                signal.pause()
        except KeyboardInterrupt:
            console.print("Finishing the requests in progress")
            dashboard.stop_serving()
