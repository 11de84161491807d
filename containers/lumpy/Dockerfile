FROM debian:13.1-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps 'lumpy-sv=0.3.1+*' gawk bsdextrautils \
    && rm -rf /var/lib/apt/lists/*
