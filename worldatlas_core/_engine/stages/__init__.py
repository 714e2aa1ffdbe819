"""The five stages: preprocess, backend, policy, normalize and aggregate."""
