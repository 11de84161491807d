FROM debian:13.1-slim
# primer3-py has no wheel for Linux on arm64, where pip compiles it.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps python3-venv libgomp1 \
        $([ "$(dpkg --print-architecture)" = amd64 ] || echo build-essential python3-dev) \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.txt /opt/
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir --no-deps -r /opt/requirements.txt
ENV PATH=/opt/venv/bin:$PATH
