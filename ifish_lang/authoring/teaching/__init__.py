"""Takes a service from its source through inference to a spec that has been tried."""
