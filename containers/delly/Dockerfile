FROM debian:13.1-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps 'delly=1.1.8-*' 'bcftools=1.21-*' \
    && rm -rf /var/lib/apt/lists/*
