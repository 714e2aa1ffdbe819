"""How well a path fits its request, from 0 to 1. The strict policies and the checks share it."""
