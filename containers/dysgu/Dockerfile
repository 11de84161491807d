# dysgu has no wheel for Linux on arm64. Docker Desktop runs this image there through emulation.
FROM --platform=linux/amd64 debian:13.1-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps python3-venv libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.txt /opt/
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir --no-deps -r /opt/requirements.txt
ENV PATH=/opt/venv/bin:$PATH
