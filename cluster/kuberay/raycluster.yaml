# A standing cluster for `relatum submit` and `relatum deploy`. Apply storage.yaml first.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: relatum
spec:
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
              resources:
                limits: {cpu: "8", memory: 48Gi, nvidia.com/gpu: 1}
              volumeMounts: [{name: shared, mountPath: /mnt/shared}]
          volumes: [{name: shared, persistentVolumeClaim: {claimName: relatum-shared}}]
