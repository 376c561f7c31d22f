"""Running work: jobs, threads, stored results and limits."""
