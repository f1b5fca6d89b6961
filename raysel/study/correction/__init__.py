"""Stage 3: the winner's figures, less the optimism of having chosen it."""
