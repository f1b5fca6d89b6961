"""From images, regional series and genotypes to feature tables."""
