"""The label-free criterion, and the partitions and widths that it chooses among."""
