# Settings for a GPU cluster: pass them with --config, or copy them to ray_config.yaml.

dashboard: http://127.0.0.1:8265     # kubectl port-forward service/relatum-head-svc 8265
storage: /mnt/shared/relatum-runs    # all nodes must see it
llm: Qwen/Qwen3-4B
host: 0.0.0.0                        # needs RELATUM_API_KEY

ingress: {replicas: 2, max_replicas: 8, cpus: 1}   # it also finds the entities
encoder: {replicas: 1, max_replicas: 4, gpus: 0.25}
judge: {replicas: 1, max_replicas: 4, gpus: 1, target_requests: 64}   # gpus: 2 splits a larger model over two cards
