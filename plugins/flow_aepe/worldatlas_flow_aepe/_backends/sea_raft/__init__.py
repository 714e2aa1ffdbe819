"""Inference for SEA-RAFT (Wang, Lipson and Deng, 2024), in its `spring-M` configuration.

Only `backend` may be imported without torch.
"""
