"""Small pieces that every subject uses: checks, threads, compiling, sampling, labels, files."""
