# From the repository's root: docker build --file cluster/Dockerfile --tag relatum:0.1.0 .
FROM python:3.11-slim

# vLLM compiles kernels at run time, and KubeRay's probes call wget.
RUN apt-get update && apt-get install --yes --no-install-recommends gcc g++ wget && rm -r /var/lib/apt/lists/*
COPY . /src
# Of the tested versions only Ray's is held, since it must equal the manifests' rayVersion. vLLM chooses torch.
RUN pip install --no-cache-dir "/src[gpu]" "$(grep '^ray==' /src/constraints.txt)" \
    && python -m spacy download en_core_web_sm \
    && useradd --create-home --uid 1000 ray
USER ray
WORKDIR /home/ray
ENV RAY_USAGE_STATS_ENABLED=0 VLLM_NO_USAGE_STATS=1 HF_HOME=/mnt/shared/huggingface
