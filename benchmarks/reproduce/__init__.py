"""Both papers, run through the service: `python -m benchmarks.reproduce DATA_FOLDER`."""
