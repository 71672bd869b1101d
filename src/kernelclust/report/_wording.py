"""What the command line needs to show users' text safely."""

from kernelclust._utils.wording import printable

__all__ = ["printable"]
