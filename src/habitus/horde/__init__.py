"""Many off-policy predictions learned at once, on the CPU or a GPU."""
