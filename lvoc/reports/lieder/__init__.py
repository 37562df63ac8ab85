"""The reproductions of Lieder et al.'s (2018) five experiments."""
