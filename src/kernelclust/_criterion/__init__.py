"""The evidence for a partition, found without labels."""
