from typing import Annotated, Literal

from typer import Argument

from jobs import options


def scale(
    deployment: Literal["encoder", "judge", "ingress"],
    replicas: Annotated[int, Argument(min=1, help="Under autoscaling, the minimum.")],
    dashboard: options.Dashboard = None,
    config: options.Config = None,
) -> None:
    """Change a deployment's number of replicas, without dropping a request."""
    from cluster.dashboard import Dashboard
    from jobs.terminal import console
    from relatum.settings import load_settings

    cluster = Dashboard(load_settings(config, dashboard=dashboard).dashboard)
    with console.status("waiting for the replicas (Ctrl-C leaves them starting)"):
        cluster.scale(deployment, replicas)
        cluster.wait_until_running()
    console.print(f"The {deployment} has {cluster.deployments()[deployment]['target_num_replicas']} replicas")
