# One image for Ray's head, its workers and the MLflow server. From raysel's folder:
#   docker build -f cluster/Dockerfile -t raysel:0.3.0 .
FROM python:3.14-slim

# KubeRay's health probes call wget.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/*

# Named files only, so that no patient data in the folder gets into the image.
COPY pyproject.toml README.md /src/
COPY raysel /src/raysel
RUN pip install --no-cache-dir /src && rm -r /src

# Without this file, Ray asks cloud metadata hosts.
RUN useradd --create-home --uid 1000 ray && echo '{}' >/home/ray/ray_bootstrap_config.yaml
USER 1000
WORKDIR /home/ray
ENV RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI=""
