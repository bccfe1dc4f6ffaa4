# With more replicas, list each in MODEL_REPLICAS: http://model-0.model:8000, and so on.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: model }
spec:
  serviceName: model
  selector: { matchLabels: { app: model } }
  template:
    metadata: { labels: { app: model } }
    spec:
      containers:
        - name: main
          image: postbag-model:0.3.0
          args:
            - Qwen/Qwen2.5-14B-Instruct
            - --max-model-len=8192
            - --gpu-memory-utilization=0.92
            - --generation-config=vllm
            - --enable-prefix-caching
            - --enable-lora
            - --max-lora-rank=64
            - --max-loras=4
            - --logprobs-mode=processed_logprobs
          env:
            - { name: VLLM_API_KEY, valueFrom: { secretKeyRef: { name: postbag, key: MODEL_API_KEY } } }
            # GKE mounts the GPU driver in the first folder. The second is the image's own.
            - { name: LD_LIBRARY_PATH, value: "/usr/local/nvidia/lib64:/usr/local/cuda/lib64" }
          startupProbe: { httpGet: { port: 8000, path: /health }, periodSeconds: 10, failureThreshold: 180 }
          livenessProbe: { httpGet: { port: 8000, path: /health }, periodSeconds: 15, timeoutSeconds: 10 }
          resources: { limits: { memory: 16Gi, nvidia.com/gpu: 1 } }
          volumeMounts:
            - { name: shared, subPath: adapters, mountPath: /adapters, readOnly: true }
            - { name: shared, subPath: model, mountPath: /cache }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - { name: shared, persistentVolumeClaim: { claimName: shared } }
        - { name: shm, emptyDir: { medium: Memory } }
---
apiVersion: v1
kind: Service
metadata: { name: model }
spec: { clusterIP: None, selector: { app: model }, ports: [{ port: 8000 }] }
