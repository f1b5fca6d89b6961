# Needs the KubeRay operator, the image of ../Dockerfile, and a token:
#   kubectl create secret generic raysel-token --from-file=auth_token=$HOME/.ray/auth_token
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: raysel
spec:
  # Adds workers, up to maxReplicas, while a study has work waiting, and removes idle ones.
  enableInTreeAutoscaling: true
  autoscalerOptions:
    idleTimeoutSeconds: 120
    env:
      - &token
        name: RAY_AUTH_TOKEN
        valueFrom:
          secretKeyRef: { name: raysel-token, key: auth_token }
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams:
      num-cpus: "0" # the head's cores are for jobs' drivers
      dashboard-host: 127.0.0.1 # kubectl port-forward reaches it; other pods do not
    template:
      spec:
        # The autoscaler runs in this pod, and needs the service account that KubeRay makes for it.
        securityContext: &user
          runAsNonRoot: true
          runAsUser: 1000
          fsGroup: 1000
        containers:
          - name: ray
            image: &image raysel:0.3.0
            env:
              - *token
              - { name: MLFLOW_TRACKING_URI, value: "http://127.0.0.1:5000" }
              - { name: RAYSEL_JOBS, value: /data/jobs }
            ports:
              - { name: gcs-server, containerPort: 6379 }
            resources:
              requests: { cpu: "2", memory: 8Gi }
              limits: { memory: 8Gi }
            volumeMounts: &data
              - { name: data, mountPath: /data }
          # In the head's pod, on loopback: only drivers and kubectl port-forward reach it.
          - name: mlflow
            image: *image
            command:
              - mlflow
              - server
              - --host=127.0.0.1
              - --port=5000
              - --workers=1
              - --backend-store-uri=sqlite:////data/mlflow.db
              - --artifacts-destination=/data/artifacts
            env:
              - { name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false" }
            resources:
              requests: { cpu: 250m, memory: 1Gi }
              limits: { memory: 2Gi }
            volumeMounts: *data
        volumes:
          - name: data
            persistentVolumeClaim: { claimName: raysel-data }
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      minReplicas: 1
      maxReplicas: 64
      rayStartParams: {}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          containers:
            - name: ray
              image: *image
              env:
                - *token
              resources:
                requests: { cpu: "8", memory: 16Gi }
                limits: { cpu: "8", memory: 16Gi }
