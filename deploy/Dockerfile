# Build from the repository's root: docker build -f deploy/Dockerfile --target postbag .

FROM node:20.20.2-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

# The API, the workers, the samplers and the bots.
FROM node:20.20.2-bookworm-slim AS postbag
RUN apt-get update && apt-get install --yes --no-install-recommends tesseract-ocr poppler-utils && rm -rf /var/lib/apt/lists/*
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY --from=build /app/sample /app/sample
COPY --from=build /app/bench/modern/warehouse.mbox /app/bench/modern/
COPY --from=build /app/starter /app/starter
COPY --from=build /app/trainer/worker /app/trainer/worker
COPY --from=build /app/package.json /app/
RUN ln -s /app/dist/cli/main.js /usr/local/bin/postbag && install -d -o 1000 -g 1000 /data /data/adapters /data/originals /cache
ENV POSTBAG_HOME=/data
ENV POSTBAG_CACHE=/cache
ENV POSTBAG_HOST=0.0.0.0
ENV POSTBAG_PORT=8080
ENV POSTBAG_HEALTH_PORT=8081
USER 1000:1000
WORKDIR /data
HEALTHCHECK --interval=15s --timeout=10s --start-period=300s CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.POSTBAG_HEALTH_PORT)"]
ENTRYPOINT ["node", "/app/dist/cli/main.js"]

# PyPI's PyTorch brings its own CUDA libraries.
FROM postbag AS trainer
USER 0
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv && rm -rf /var/lib/apt/lists/* \
  && python3 -m venv /opt/training \
  && /opt/training/bin/pip install --no-cache-dir \
    torch==2.10.0 transformers==5.17.0 peft==0.18.1 accelerate==1.13.0 gguf==0.17.1 psutil==7.2.2
ENV TRAIN_PYTHON=/opt/training/bin/python
USER 1000:1000

# These two run as root as their makers ship them.
FROM getmeili/meilisearch:v1.5.1 AS search
RUN chown 1000:1000 /meili_data
USER 1000:1000
HEALTHCHECK --interval=15s --start-period=60s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7700/health"]

FROM vllm/vllm-openai:v0.32.0 AS model
RUN install -d -o 1000 -g 1000 /adapters /cache
ENV HOME=/cache
ENV USER=postbag
ENV VLLM_ALLOW_RUNTIME_LORA_UPDATING=True
ENV VLLM_NO_USAGE_STATS=1
USER 1000:1000
HEALTHCHECK --interval=15s --start-period=1800s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8000/health"]
# The agent calls tools, which Qwen writes in the Hermes form. Compose and Kubernetes add their flags to these.
ENTRYPOINT ["vllm", "serve", "--enable-auto-tool-choice", "--tool-call-parser=hermes"]
