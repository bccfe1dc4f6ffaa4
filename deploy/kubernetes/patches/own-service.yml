apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          envFrom: [{ configMapRef: { name: postbag } }]
          startupProbe: { httpGet: { port: 8081 }, periodSeconds: 5, failureThreshold: 120 }
          livenessProbe: { httpGet: { port: 8081 }, periodSeconds: 15, timeoutSeconds: 10 }
