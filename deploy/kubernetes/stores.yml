apiVersion: apps/v1
kind: StatefulSet
metadata: { name: database }
spec:
  serviceName: database
  selector: { matchLabels: { app: database } }
  template:
    metadata: { labels: { app: database } }
    spec:
      containers:
        - name: main
          image: postgres:18.4
          # The image's own user, which initdb needs to find in /etc/passwd.
          securityContext: { runAsUser: 999 }
          env:
            - { name: POSTGRES_USER, value: postbag }
            - { name: POSTGRES_PASSWORD, valueFrom: { secretKeyRef: { name: postbag, key: POSTGRES_PASSWORD } } }
          readinessProbe: { exec: { command: [pg_isready, --host, 127.0.0.1, --username, postbag] } }
          resources: { limits: { memory: 4Gi } }
          volumeMounts: [{ name: data, mountPath: /var/lib/postgresql }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 100Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: database }
spec: { selector: { app: database }, ports: [{ port: 5432 }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: search }
spec:
  serviceName: search
  selector: { matchLabels: { app: search } }
  template:
    metadata: { labels: { app: search } }
    spec:
      containers:
        - name: main
          image: postbag-search:0.3.0
          env:
            - { name: MEILI_ENV, value: production }
            - { name: MEILI_NO_ANALYTICS, value: "true" }
            - { name: MEILI_MAX_INDEXING_MEMORY, value: 1Gb }
            - { name: MEILI_LOG_LEVEL, value: WARN }
            - { name: MEILI_MASTER_KEY, valueFrom: { secretKeyRef: { name: postbag, key: MEILI_KEY } } }
          readinessProbe: { httpGet: { port: 7700, path: /health } }
          resources: { limits: { memory: 8Gi } }
          volumeMounts: [{ name: data, mountPath: /meili_data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 50Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: search }
spec: { selector: { app: search }, ports: [{ port: 7700 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: queue }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: queue } }
  template:
    metadata: { labels: { app: queue } }
    spec:
      containers:
        - name: main
          image: valkey/valkey:9.1.0
          command:
            - sh
            - -c
            - |
              exec valkey-server - <<END
              requirepass $QUEUE_PASSWORD
              save ""
              maxmemory-policy noeviction
              END
          env:
            - { name: QUEUE_PASSWORD, valueFrom: { secretKeyRef: { name: postbag, key: QUEUE_PASSWORD } } }
          readinessProbe: { tcpSocket: { port: 6379 } }
          resources: { limits: { memory: 1Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: queue }
spec: { selector: { app: queue }, ports: [{ port: 6379 }] }
