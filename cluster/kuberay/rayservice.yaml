# The HTTP interface. It needs storage.yaml and: kubectl create secret generic relatum --from-literal=api-key=KEY
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: relatum-http
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: relatum
        route_prefix: /
        import_path: cluster.application:build
        args:
          settings: {host: 0.0.0.0, llm: Qwen/Qwen3-4B, ingress: {cpus: 1}, judge: {gpus: 1}}
        deployments:
          - name: ingress
            num_replicas: 2
            max_ongoing_requests: 64
            max_queued_requests: 64
            backpressure_config: {retry_after_s: 1}
            ray_actor_options: {num_cpus: 1}
          - name: encoder
            ray_actor_options: {num_cpus: 0, num_gpus: 0.25}
            autoscaling_config: {min_replicas: 1, max_replicas: 4, target_ongoing_requests: 8}
          - name: judge
            ray_actor_options: {num_cpus: 0, num_gpus: 1}
            autoscaling_config: {min_replicas: 1, max_replicas: 4, target_ongoing_requests: 64}
  rayClusterConfig:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          securityContext: {fsGroup: 1000}
          containers:
            - name: head
              image: relatum:0.1.0
              env:
                - name: RELATUM_API_KEY
                  valueFrom: {secretKeyRef: {name: relatum, key: api-key}}
              resources:
                limits: {cpu: "4", memory: 16Gi}
              volumeMounts: [{name: shared, mountPath: /mnt/shared}]
          volumes: [{name: shared, persistentVolumeClaim: {claimName: relatum-shared}}]
    workerGroupSpecs:
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            securityContext: {fsGroup: 1000}
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - name: worker
                image: relatum:0.1.0
                env:
                  - name: RELATUM_API_KEY
                    valueFrom: {secretKeyRef: {name: relatum, key: api-key}}
                resources:
                  limits: {cpu: "8", memory: 48Gi, nvidia.com/gpu: 1}
                volumeMounts: [{name: shared, mountPath: /mnt/shared}]
            volumes: [{name: shared, persistentVolumeClaim: {claimName: relatum-shared}}]
