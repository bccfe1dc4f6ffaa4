apiVersion: apps/v1
kind: Deployment
metadata: { name: api, labels: { role: backend } }
spec:
  replicas: 2
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec:
      containers:
        - name: main
          image: postbag:0.3.0
          args: [serve, api]
          resources: { limits: { memory: 2Gi } }
          env:
            - {
                name: POSTBAG_SERVICE_TOKEN,
                valueFrom: { secretKeyRef: { name: postbag, key: POSTBAG_SERVICE_TOKEN } },
              }
            - {
                name: POSTBAG_METRICS_TOKEN,
                valueFrom: { secretKeyRef: { name: postbag, key: POSTBAG_METRICS_TOKEN } },
              }
            - { name: POSTBAG_SECRET_KEY, valueFrom: { secretKeyRef: { name: postbag, key: POSTBAG_SECRET_KEY } } }
          # Not /readyz: with the model down, the API still has search results to give.
          readinessProbe: { httpGet: { port: 8080, path: /healthz } }
---
apiVersion: v1
kind: Service
metadata: { name: api }
spec: { selector: { app: api }, ports: [{ port: 8080 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: worker, labels: { role: backend } }
spec:
  replicas: 2
  selector: { matchLabels: { app: worker } }
  template:
    metadata: { labels: { app: worker } }
    spec:
      containers:
        - name: main
          image: postbag:0.3.0
          args: [serve, worker]
          resources: { limits: { memory: 2Gi } }
          env:
            - { name: POSTBAG_SECRET_KEY, valueFrom: { secretKeyRef: { name: postbag, key: POSTBAG_SECRET_KEY } } }
          volumeMounts: [{ name: shared, subPath: mail, mountPath: /mail }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: trainer, labels: { role: backend } }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector: { matchLabels: { app: trainer } }
  template:
    metadata: { labels: { app: trainer } }
    spec:
      containers:
        - name: main
          image: postbag-trainer:0.3.0
          args: [serve, trainer]
          resources: { limits: { memory: 128Gi, nvidia.com/gpu: 4 } }
          # GKE mounts the GPU driver there.
          env: [{ name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64 }]
          volumeMounts: [{ name: shm, mountPath: /dev/shm }]
      volumes: [{ name: shm, emptyDir: { medium: Memory } }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: sampler, labels: { role: backend } }
spec:
  replicas: 0
  selector: { matchLabels: { app: sampler } }
  template:
    metadata: { labels: { app: sampler } }
    spec:
      containers:
        - name: main
          image: postbag:0.3.0
          args: [serve, sampler]
          resources: { limits: { memory: 2Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: slack, labels: { role: bot } }
spec:
  replicas: 0
  selector: { matchLabels: { app: slack } }
  template:
    metadata: { labels: { app: slack } }
    spec:
      containers:
        - name: main
          image: postbag:0.3.0
          args: [serve, slack]
          resources: { limits: { memory: 512Mi } }
          env:
            - {
                name: POSTBAG_SERVICE_TOKEN,
                valueFrom: { secretKeyRef: { name: postbag, key: POSTBAG_SERVICE_TOKEN } },
              }
            - { name: SLACK_BOT_TOKEN, valueFrom: { secretKeyRef: { name: postbag, key: SLACK_BOT_TOKEN } } }
            - { name: SLACK_APP_TOKEN, valueFrom: { secretKeyRef: { name: postbag, key: SLACK_APP_TOKEN } } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: discord, labels: { role: bot } }
spec:
  replicas: 0
  selector: { matchLabels: { app: discord } }
  template:
    metadata: { labels: { app: discord } }
    spec:
      containers:
        - name: main
          image: postbag:0.3.0
          args: [serve, discord]
          resources: { limits: { memory: 512Mi } }
          env:
            - {
                name: POSTBAG_SERVICE_TOKEN,
                valueFrom: { secretKeyRef: { name: postbag, key: POSTBAG_SERVICE_TOKEN } },
              }
            - { name: DISCORD_BOT_TOKEN, valueFrom: { secretKeyRef: { name: postbag, key: DISCORD_BOT_TOKEN } } }
            - { name: DISCORD_GUILD_ID, valueFrom: { secretKeyRef: { name: postbag, key: DISCORD_GUILD_ID } } }
---
# Adapters, the originals of mail, downloaded models, and mail that waits to be imported.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: shared }
spec: { accessModes: [ReadWriteMany], resources: { requests: { storage: 300Gi } } }
