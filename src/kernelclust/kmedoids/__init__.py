"""`KMedoids`: distances in any metric, swaps, and the searches PAM and CLARANS."""
