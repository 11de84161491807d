FROM debian:13.1-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps 'tiddit=3.6.1+*' \
    && rm -rf /var/lib/apt/lists/*
