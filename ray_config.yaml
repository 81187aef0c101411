# Settings for a laptop. Options override RELATUM_* variables, which override this file. All keys: docs/settings.md.

method: auto      # the cascade; or gradual (the encoder alone), or icl (the judge alone)
device: auto      # a GPU where there is one
storage: runs     # where training keeps its state

# On a GPU machine, with the extra [gpu]:
# llm: Qwen/Qwen3-4B
# vllm: {tensor_parallel_size: 1}

# To train and index on a running Ray cluster:
# cluster: auto
# workers: 8
# storage: /mnt/shared/relatum-runs
