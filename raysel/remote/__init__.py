"""Jobs on a Ray cluster, from the submitter's side and from the cluster's."""
