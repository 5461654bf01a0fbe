# One image plays every role: `cabinscope serve ROLE`. On Linux, PyPI's torch brings its own CUDA libraries.
FROM python:3.11-slim-bookworm

# torch needs a C compiler to compile models for a GPU.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev redis-server \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt '/source[scale-out]'

RUN useradd --create-home --uid 10001 cabinscope \
    && install --directory --owner cabinscope --mode 700 /var/lib/cabinscope /var/cache/cabinscope
USER 10001

ENV CABINSCOPE_HOME=/var/lib/cabinscope \
    CABINSCOPE_CACHE=/var/cache/cabinscope \
    HF_HOME=/var/cache/cabinscope/huggingface

ENTRYPOINT ["cabinscope"]
