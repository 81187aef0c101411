from jobs import options

_JOBS_SHOWN = 10


def status(dashboard: options.Dashboard = None, config: options.Config = None) -> None:
    """Show the cluster's replicas and its latest jobs."""
    from cluster.dashboard import Dashboard
    from jobs.terminal import print_table, results
    from relatum.settings import load_settings

    cluster = Dashboard(load_settings(config, dashboard=dashboard).dashboard)
    rows = [
        (
            name,
            one["status"],
            sum(replica["state"] == "RUNNING" for replica in one["replicas"]),
            one["target_num_replicas"],
            one["message"],
        )
        for name, one in cluster.deployments().items()
    ]
    print_table(("deployment", "status", "running", "wanted", ""), rows or [("none", "", "", "", "")], to=results)
    if jobs := cluster.jobs()[-_JOBS_SHOWN:]:
        results.print()
        print_table(
            ("job", "status", "command"), [(job.submission_id, job.status, job.entrypoint) for job in jobs], to=results
        )
