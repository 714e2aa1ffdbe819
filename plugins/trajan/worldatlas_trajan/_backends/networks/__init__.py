"""Inference for BootsTAPIR and the TRAJAN autoencoder in plain JAX.

Weights are arguments of small compiled steps, so one program serves all the layers of a kind, and
a new clip length compiles only the steps that run along time in the tracker.

Axes: p points, t frames, y and x rows and columns, c channels, h heads, n and m tokens.
"""
