# MLflow's database and artifacts, and jobs' journals and results. Outlives the Ray cluster.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: raysel-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
