FROM debian:13.1-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps 'bwa=0.7.18-*' 'samtools=1.21-*' 'tabix=1.21+*' \
    && rm -rf /var/lib/apt/lists/*
