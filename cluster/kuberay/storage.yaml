# Documents, outputs, indexes, training runs and downloaded models. Its storage class must allow many writers.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: relatum-shared
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 200Gi}
