"""Child processes, workers, compiled kernels and files: how work runs, with no mathematics."""
