"""The networks. torch and `transformers` are imported on first use."""
