"""From samples and settings to rows. To follow one video through it, read in this order:

1. `job.py` gathers the samples, hands them to workers and stores the rows that come back.
2. `plans.py` has what is settled before the first video: the component of each stage.
3. `sample.py` is the worker, which takes one sample through the stages.
4. `stages/` has a file for each: preprocess, backend, policy, normalize and aggregate.
"""
