import json
import re
import sys

import pytest
import yaml
from support import ROOT, run

from cluster.job_folder import fill_job_folder
from cluster.serve_config import serve_config, with_replicas
from relatum.settings import Settings, load_settings
from relatum_core.errors import InputError

CHECK = """
import json, sys
from ray.serve.schema import DeploymentSchema, ServeDeploySchema
from cluster.application import build
for config in json.load(sys.stdin):
    (application,) = ServeDeploySchema.model_validate(config).applications
    assert all(one.keys() <= DeploymentSchema.model_fields.keys() for one in config["applications"][0]["deployments"])
    build(application.args)
"""


def manifest(name):
    return yaml.safe_load((ROOT / f"cluster/kuberay/{name}.yaml").read_text())["spec"]


def test_serve_configs_fit_rays_schema_and_build(monkeypatch):
    monkeypatch.setenv("RELATUM_API_KEY", "key")
    profiles = [
        serve_config(load_settings(ROOT / name), None, {}) for name in ("ray_config.yaml", "cluster/gpu_config.yaml")
    ]
    configs = json.dumps([yaml.safe_load(manifest("rayservice")["serveConfigV2"]), *profiles])
    done = run([sys.executable, "-c", CHECK], input=configs)
    assert done.returncode == 0, done.stderr


def test_the_manifests_name_the_tested_ray():
    (version,) = re.findall(r"^ray==(.+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    clusters = [
        manifest("raycluster"),
        manifest("rayjob")["rayClusterSpec"],
        manifest("rayservice")["rayClusterConfig"],
    ]
    assert [cluster["rayVersion"] for cluster in clusters] == [version] * 3


def test_no_key_reaches_the_cluster():
    assert "secret" not in repr(serve_config(Settings(api_key="secret", llm_api_key="secret"), None, {}))


def test_under_autoscaling_a_count_is_the_minimum():
    scaled = with_replicas({"autoscaling_config": {"min_replicas": 1, "max_replicas": 2}}, 3)
    assert scaled == {"autoscaling_config": {"min_replicas": 3, "max_replicas": 3}}


def test_a_job_takes_along_only_the_files_that_it_names(tmp_path):
    for name in ("docs/a.txt", "docs/.env", "s.yaml", "private.txt", "job/.keep"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    job, folder = ["extract", "docs", "--schema=s.yaml", "--output"], tmp_path / "job"
    fill_job_folder(folder, [*job, "/shared/out"], Settings(method="gradual", api_key="secret"))
    assert {str(path.relative_to(folder)) for path in folder.rglob("*.*")} == {
        ".keep",
        "docs/a.txt",
        "s.yaml",
        "ray_config.yaml",
    }
    assert load_settings(folder / "ray_config.yaml") == Settings(method="gradual", cluster="auto")
    with pytest.raises(InputError, match="would vanish"):
        fill_job_folder(folder, [*job, "out"], Settings())
