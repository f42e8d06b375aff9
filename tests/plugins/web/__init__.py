"""A package, so that its modules can share one browser and close it before other tests run."""
